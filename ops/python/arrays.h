// NumPy arrays as arguments and results of the bindings.
#pragma once

#include <string>

#include "ops/common/error.h"
#include "ops/python/bindings.h"

namespace tfpicpac {

// An argument of this type is converted, if it is not already contiguous and of type T.
template <typename T>
using Contiguous = py::array_t<T, py::array::c_style | py::array::forcecast>;

inline std::string ShapeText(const py::array& array) { return py::str(array.attr("shape")); }

inline void RequireRows(const py::array& array, const char* name, int length) {
  if (array.ndim() == 2 && array.shape(1) == length) return;
  Fail(ErrorKind::kBadArgument, name, " must have the shape (n, ", length, "), not ", ShapeText(array));
}

}  // namespace tfpicpac
