// The commonest cases of rearrange.h, as shuffles of bytes.
#pragma once

#include "ops/common/pixels.h"

namespace tfpicpac {

constexpr int kShortestRun = 16;

// Deinterleave for three channels, and at least kShortestRun pixels.
void DeinterleaveThree(const uint8_t* from, int count, bool mirror, uint8_t* to, size_t spacing);

// Both sides are at least 8.
void TransposeBytes(Pixels from, Pixels to);

}  // namespace tfpicpac
