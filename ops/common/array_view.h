// A NumPy array or a tensor as an argument, so that its shape is checked in one place for both front ends.
#pragma once

#include "ops/common/array.h"
#include "ops/common/error.h"

namespace tfpicpac {

// Contiguous, and not owned.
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
