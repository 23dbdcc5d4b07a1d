// Sampling planes through any matrix. It does not antialias: shrink the planes first.
#pragma once

#include "ops/geometry/warp.h"
#include "ops/resample/planes.h"

namespace tfpicpac {

// `to_input` maps the output, of `size`, to the planes, which must be alike in size, depth and stride.
// Sampling is bilinear unless `nearest`. A constant border is taken as an edge border, since the caller
// paints over it. With `unrounded`, uint8 gives float32.
Planes SampleProjectively(const Planes& planes, const Matrix& to_input, Size size, bool nearest,
                          Border border, Arena& arena, bool unrounded = false);

}  // namespace tfpicpac
