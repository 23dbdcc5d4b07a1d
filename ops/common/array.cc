#include "ops/common/array.h"

namespace tfpicpac {

std::string Describe(const Shape& shape) {
  std::string text;
  for (const int64_t side : shape) text += Concat(text.empty() ? "" : "x", side);
  return text;
}

size_t Array::bytes() const {
  int64_t size = ByteSize(type);
  for (const int64_t side : shape) {
    if (side < 0 || __builtin_mul_overflow(size, side, &size)) throw std::bad_alloc();
  }
  return size;
}

Array Array::Allocate(DType type, Shape shape, BufferPool& pool) {
  Array array{type, std::move(shape), {}, {}};
  array.data = pool.Take(array.bytes());
  return array;
}

Array NewArray(DType type, Shape shape) {
  BufferPool unshared;
  return Array::Allocate(type, std::move(shape), unshared);
}

void* Stack::Slot(int64_t index, const Shape& shape) {
  if (index == 0) {  // also for a stand-in, whose shape need not be that of the record that failed
    array_ = Array::Allocate(array_.type, Joined({array_.shape[0]}, shape), *pool_);
    slot_bytes_ = array_.bytes() / array_.shape[0];
  } else if (!std::equal(shape.begin(), shape.end(), array_.shape.begin() + 1, array_.shape.end())) {
    Fail(ErrorKind::kBadArgument, "it comes out as ", Describe(shape), ", but others in its batch as ",
         Describe({array_.shape.begin() + 1, array_.shape.end()}),
         "; end the transforms with one that fixes the size, such as Resize((height, width))");
  }
  return array_.values<uint8_t>() + index * slot_bytes_;
}

void* Stack::RaggedSlot(int64_t index, const Shape& shape) {
  ragged_.resize(array_.shape[0]);
  if (const Shape& first = ragged_[0].shape;
      index > 0 && !std::equal(shape.begin() + 1, shape.end(), first.begin() + 1, first.end())) {
    Fail(ErrorKind::kBadArgument, "its rows come out as ", Describe({shape.begin() + 1, shape.end()}),
         ", unlike others in its batch; end the transforms with one that fixes the size");
  }
  Array& part = ragged_[index] = {array_.type, shape, {}, {}};
  part.data = std::shared_ptr<uint8_t[]>(new uint8_t[part.bytes()]);
  return part.data.get();
}

void Stack::PutString(int64_t index, Bytes value) {
  array_.strings.resize(array_.shape[0]);
  array_.strings[index] = value;
}

void Stack::PutStrings(int64_t index, std::vector<std::string> values) {
  ragged_.resize(array_.shape[0]);
  ragged_[index] = {DType::kString, {int64_t(values.size())}, {}, std::move(values)};
}

Array Stack::Finish() && {
  if (ragged_.empty()) return std::move(array_);
  Shape shape = ragged_[0].shape;
  for (size_t i = 1; i < ragged_.size(); ++i) shape[0] += ragged_[i].shape[0];
  if (array_.type == DType::kString) {
    Array texts{DType::kString, std::move(shape), {}, {}};
    for (const Array& part : ragged_)
      texts.strings.insert(texts.strings.end(), part.strings.begin(), part.strings.end());
    return texts;
  }
  const Array joined = Array::Allocate(array_.type, std::move(shape), *pool_);
  uint8_t* to = joined.values<uint8_t>();
  for (const Array& part : ragged_) to = std::copy_n(part.values<uint8_t>(), part.bytes(), to);
  return joined;
}

}  // namespace tfpicpac
