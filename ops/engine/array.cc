#include "ops/engine/array.h"

#include "ops/common/error.h"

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

void* Stack::Slot(int64_t index, const Shape& shape) {
  if (!array_.data) {
    Shape whole = array_.shape;
    whole.insert(whole.end(), shape.begin(), shape.end());
    array_ = Array::Allocate(array_.type, std::move(whole), *pool_);
    slot_bytes_ = array_.bytes() / array_.shape[0];
  }
  if (!std::equal(shape.begin(), shape.end(), array_.shape.begin() + 1, array_.shape.end())) {
    Fail(ErrorKind::kBadArgument, "it comes out as ", Describe(shape), ", but others in its batch as ",
         Describe({array_.shape.begin() + 1, array_.shape.end()}),
         "; end the transforms with one that fixes the size, such as Resize((height, width))");
  }
  return array_.values<uint8_t>() + index * slot_bytes_;
}

void Stack::PutString(int64_t index, Bytes value) {
  array_.strings.resize(array_.shape[0]);
  array_.strings[index] = value;
}

Array Stack::Finish() && { return std::move(array_); }

}  // namespace tfpicpac
