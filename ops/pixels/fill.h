// What shows where a warp has brought no image.
#pragma once

#include "ops/geometry/fold.h"
#include "ops/pixels/canvas.h"

namespace tfpicpac {

// Paints the outline's fill outside it. Pixels on the line are blended by how far they are covered.
// It may write to the planes, so they must be the canvas's own.
void FillOutside(Canvas& canvas, const Outline& outline);

}  // namespace tfpicpac
