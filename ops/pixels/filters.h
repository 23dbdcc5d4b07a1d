// Changes that mix a pixel with its neighbours.
#pragma once

#include "ops/pixels/canvas.h"

namespace tfpicpac {

// Reaches `radius` pixels, or else ceil(3 * sigma), and reflects at the edges without repeating them.
void GaussianBlur(Canvas& canvas, float sigma, int radius = 0);

// A factor of 1 changes nothing, 0 gives Pillow's SMOOTH filter, and 2 sharpens. The outermost pixels stay.
void AdjustSharpness(Canvas& canvas, float factor);

}  // namespace tfpicpac
