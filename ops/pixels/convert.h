// Runs of values from one type or layout to another.
#pragma once

#include <cstdint>

#include "ops/common/dtype.h"

namespace tfpicpac {

// Reads and writes up to the next multiple of 8.
void Widen(const uint8_t* from, size_t count, float* to);

// Writes exactly `count` values of uint8, uint16 or a float type up to float32. Rounds to the nearest, ties
// to even, and saturates. NaN becomes 0 in an integer type.
void Convert(const float* from, size_t count, DType type, void* to);

// Writes exactly `count` pixels, from `channels` rows that lie `spacing` apart. rgb.h is faster for three.
void Interleave(const float* from, size_t spacing, int channels, size_t count, float* to);

}  // namespace tfpicpac
