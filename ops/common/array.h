// One output of a batch, which becomes a tensor without being copied.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ops/common/buffer_pool.h"
#include "ops/common/dtype.h"
#include "ops/common/error.h"

namespace tfpicpac {

using Shape = std::vector<int64_t>;

inline Shape Joined(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

struct Array {
  DType type;
  Shape shape;
  std::shared_ptr<void> data;        // unless the type is kString
  std::vector<std::string> strings;  // if it is

  static Array Allocate(DType type, Shape shape, BufferPool& pool);

  size_t bytes() const;

  template <typename T>
  T* values() const {
    return static_cast<T*>(data.get());
  }
};

// For results that are not worth a pool. The first is uninitialised.
Array NewArray(DType type, Shape shape);

template <typename T>
Array FilledArray(DType type, Shape shape, T value) {
  Array array = NewArray(type, std::move(shape));
  std::fill_n(array.values<T>(), array.bytes() / sizeof(T), value);
  return array;
}
// A copy of `values`, which are of this type and as many as the shape holds.
inline Array CopiedArray(DType type, Shape shape, const void* values) {
  Array array = NewArray(type, std::move(shape));
  std::copy_n(static_cast<const uint8_t*>(values), array.bytes(), array.values<uint8_t>());
  return array;
}

// Gathers one output, a sample at a time. The first sample settles the shape.
class Stack {
 public:
  Stack(DType type, int64_t count, BufferPool& pool) : array_{type, {count}, {}, {}}, pool_(&pool) {}

  // Where sample `index` goes. Throws if its shape is not that of the samples before it.
  void* Slot(int64_t index, const Shape& shape);

  template <typename T>
  void Put(int64_t index, const Shape& shape, const T* values) {
    void* slot = Slot(index, shape);
    std::copy_n(reinterpret_cast<const uint8_t*>(values), slot_bytes_, static_cast<uint8_t*>(slot));
  }

  // In place of Slot, where samples differ in their first side. The array then has no side for the batch: it
  // is their rows, one sample's after another's.
  void* RaggedSlot(int64_t index, const Shape& shape);

  void PutString(int64_t index, Bytes value);
  // In place of PutString, for a ragged output.
  void PutStrings(int64_t index, std::vector<std::string> values);

  Array Finish() &&;

 private:
  Array array_;
  size_t slot_bytes_ = 0;
  std::vector<Array> ragged_;
  BufferPool* pool_;
};

// Such as "4x6x3".
std::string Describe(const Shape& shape);

// A NumPy array or a tensor as an argument, so that its shape is checked in one place for both front ends. It
// is contiguous, and not owned.
template <typename T>
struct ArrayView {
  const T* data = nullptr;
  Shape shape;

  int rank() const { return shape.size(); }
};

// As Python writes it.
inline std::string Tuple(const Shape& shape) {
  std::string text;
  for (const int64_t side : shape) text += Concat(text.empty() ? "" : ", ", side);
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

}  // namespace tfpicpac
