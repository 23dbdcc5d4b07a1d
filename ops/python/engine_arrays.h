// Between NumPy's arrays and the engine's.
#pragma once

#include "ops/engine/array.h"
#include "ops/python/arrays.h"

namespace tfpicpac {

// Shares the memory.
inline py::list ShareArrays(const std::vector<Array>& arrays) {
  constexpr const char* kNames[] = {"u1", "u2", "f2", "u2", "f4", "f8", "i4", "i8", "?"};
  using Owner = std::shared_ptr<void>;
  py::list shared;
  for (const Array& array : arrays) {
    if (array.type == DType::kString) throw py::value_error("strings need TensorFlow");
    const py::capsule owner(new Owner(array.data), [](void* held) { delete static_cast<Owner*>(held); });
    shared.append(
        py::array(py::dtype(kNames[static_cast<int>(array.type)]), array.shape, array.data.get(), owner));
  }
  return shared;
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

}  // namespace tfpicpac
