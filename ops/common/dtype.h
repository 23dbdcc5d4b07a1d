// The types of the arrays that the engine delivers.
#pragma once

#include <cstddef>

#include "ops/common/spec.h"

namespace tfpicpac {

enum class DType { kUint8, kUint16, kFloat16, kBfloat16, kFloat32, kFloat64, kInt32, kInt64, kBool, kString };

inline DType ParseDType(const Spec& name) {
  return name.Choice<DType>(
      {"uint8", "uint16", "float16", "bfloat16", "float32", "float64", "int32", "int64", "bool", "string"});
}

// 0 for strings, which are not kept in a buffer.
constexpr size_t ByteSize(DType type) {
  constexpr size_t kSizes[] = {1, 2, 2, 2, 4, 8, 4, 8, 1, 0};
  return kSizes[static_cast<int>(type)];
}

}  // namespace tfpicpac
