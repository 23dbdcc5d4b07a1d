// The horizontal pass of LinearResize for three channels.
#pragma once

#include <cstdint>

namespace tfpicpac::exact {

// Offsets and weights are padded to a multiple of this many pixels.
constexpr int kLinearGroup = 4;

// A row's blends, with 7 fractional bits. `offsets` are bytes from `row`, and each has two weights. Reads 8
// bytes at each offset, and writes two values past the padded row.
void BlendRgbAcross(const uint8_t* row, const int32_t* offsets, const int16_t* weights, int count,
                    int16_t* to);

}  // namespace tfpicpac::exact
