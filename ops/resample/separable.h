// Resampling along rows and columns.
#pragma once

#include "ops/common/layer.h"
#include "ops/resample/planes.h"
#include "ops/resample/rearrange.h"
#include "ops/resample/taps.h"

namespace tfpicpac {

// A plane of x.count by y.count for each of the layers' first `channels` channels: uint8 from uint8, and
// float32 from anything else. The axes are in the image's pixels, whatever grids the layers are on.
// With `unrounded`, uint8 gives float32 too.
Planes ResampleSeparably(const std::vector<Layer>& layers, int channels, const Axis& x, const Axis& y,
                         Interpolation interpolation, Arena& arena, bool unrounded = false);

}  // namespace tfpicpac
