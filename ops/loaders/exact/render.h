// Carries out warps one at a time. Each computes only what the next one reads, back to the decoder.
#pragma once

#include <functional>
#include <vector>

#include "ops/geometry/warp.h"
#include "ops/loaders/exact/linear.h"
#include "ops/sample/sample.h"

namespace tfpicpac::exact {

// Gives a patch that holds at least this much of the input.
using Reader = std::function<Patch(Rect)>;

// The whole result. A warp either only scales the image, or takes the nearest pixels.
Patch Render(const Reader& read, Size input, const std::vector<Warp>& warps, Linear recipe, Arena& arena);

// The first `channels` of uint8 or uint16 pixels, cut to 8 bits as OpenCV reads them. It may be the input.
Pixels HighBytes(const Pixels& pixels, int channels, Arena& arena);

// Reads a sample, whose `info` is filled in, as OpenCV would: the high byte of 16-bit values, and no opacity.
// Grey stays one channel.
Reader ReadEightBit(const Sample& sample, Arena& arena);

}  // namespace tfpicpac::exact
