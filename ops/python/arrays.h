// NumPy arrays as arguments and results of the bindings.
#pragma once

#include <string>

#include "ops/engine/array_view.h"
#include "ops/python/bindings.h"

namespace tfpicpac {

// An argument of this type is converted, if it is not already contiguous and of type T.
template <typename T>
using Contiguous = py::array_t<T, py::array::c_style | py::array::forcecast>;

inline std::string ShapeText(const py::array& array) { return py::str(array.attr("shape")); }

template <typename T>
ArrayView<T> ViewOf(const Contiguous<T>& array) {
  return {array.data(), Shape(array.shape(), array.shape() + array.ndim())};
}

// Shares the memory of arrays that are float32 or int32.
inline py::list ToNumpy(const std::vector<Array>& arrays) {
  using Owner = std::shared_ptr<void>;
  py::list results;
  for (const Array& array : arrays) {
    const py::capsule owner(new Owner(array.data), [](void* held) { delete static_cast<Owner*>(held); });
    const py::dtype type = array.type == DType::kInt32 ? py::dtype::of<int32_t>() : py::dtype::of<float>();
    results.append(py::array(type, array.shape, array.data.get(), owner));
  }
  return results;
}

// Runs `work` while other Python threads run too.
template <typename Work>
auto Unlocked(Work work) {
  const py::gil_scoped_release unlocked;
  return work();
}

inline void RequireRows(const py::array& array, const char* name, int length) {
  if (array.ndim() == 2 && array.shape(1) == length) return;
  Fail(ErrorKind::kBadArgument, name, " must have the shape (n, ", length, "), not ", ShapeText(array));
}

}  // namespace tfpicpac
