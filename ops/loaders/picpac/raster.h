// Draws shapes as OpenCV does for PicPac: vertices are rounded to pixels, and a fill includes its outline.
// The engine's own masks sample pixel centres, which gives shapes half a pixel less on every side.
#pragma once

#include <array>

#include "ops/loaders/picpac/shapes.h"
#include "ops/resample/planes.h"

namespace tfpicpac::picpac {

// Paints the first four planes with `values`, which they can hold. A negative `thickness` fills the shape.
void Draw(const Shape& shape, Point bias, int thickness, const std::array<double, 4>& values,
          const Planes& planes);

}  // namespace tfpicpac::picpac
