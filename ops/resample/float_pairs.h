// The horizontal pass in float32 when each output has two taps, as bilinear sampling without antialiasing
// does.
#pragma once

#include "ops/common/pixels.h"
#include "ops/resample/taps.h"

namespace tfpicpac {

// Makes row `y` of a plane for each of the `channels` that `row` interleaves, exactly as the plain loop
// would. Returns false, having done nothing, unless there are two taps, and 1 or 3 channels. Reads a
// value past the row's end.
bool BlendFloatPairs(const float* row, int channels, const Taps& taps, const Pixels* planes, int y);

}  // namespace tfpicpac
