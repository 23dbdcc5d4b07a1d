// NumPy arrays as arguments and results of the bindings.
#pragma once

#include <string>

#include "ops/common/array.h"
#include "ops/common/pixels.h"
#include "ops/geometry/polygon.h"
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

// A view of [height, width, channels], which lacks the slack that SIMD reads need.
template <typename T>
Pixels ViewPixels(const Contiguous<T>& image) {
  const auto usable = [](py::ssize_t side) { return side > 0 && side < 1 << 20; };
  if (image.ndim() != 3 || !std::all_of(image.shape(), image.shape() + 3, usable)) {
    throw py::value_error("an image must be [height, width, channels], with sides from 1 to 2**20, not " +
                          ShapeText(image));
  }
  return {reinterpret_cast<uint8_t*>(const_cast<T*>(image.data())),
          static_cast<ptrdiff_t>(image.shape(1) * image.shape(2) * sizeof(T)),
          int(image.shape(1)),
          int(image.shape(0)),
          int(image.shape(2)),
          std::is_same_v<T, float> ? Depth::kF32 : Depth::kU8};
}

// Shares the memory. NumPy has no bfloat16, so that comes as its bits. Strings are bytes objects.
inline py::array ToNumpy(const Array& array) {
  constexpr const char* kNames[] = {"u1", "u2", "f2", "u2", "f4", "f8", "i4", "i8", "?"};
  if (array.type == DType::kString) {
    py::list strings;
    for (const std::string& string : array.strings) strings.append(py::bytes(string));
    return py::module_::import("numpy").attr("array")(strings, "O");
  }
  using Owner = std::shared_ptr<void>;
  const py::capsule owner(new Owner(array.data), [](void* held) { delete static_cast<Owner*>(held); });
  return py::array(py::dtype(kNames[static_cast<int>(array.type)]), array.shape, array.data.get(), owner);
}

inline py::list ToNumpy(const std::vector<Array>& arrays) {
  py::list results;
  for (const Array& array : arrays) results.append(ToNumpy(array));
  return results;
}

// From rows of (y0, x0, y1, x1).
inline std::vector<Box> ReadBoxes(const Contiguous<double>& rows, const char* name) {
  if (rows.ndim() != 2 || rows.shape(1) != 4) {
    Fail(ErrorKind::kBadArgument, name, " must have the shape (n, 4), not ", ShapeText(rows));
  }
  std::vector<Box> boxes(rows.shape(0));
  const double* row = rows.data();
  for (Box& box : boxes) box = {row[1], row[0], row[3], row[2]}, row += 4;
  return boxes;
}

}  // namespace tfpicpac
