// Distorting a canvas.
#pragma once

#include "ops/geometry/field.h"
#include "ops/pixels/canvas.h"

namespace tfpicpac {

// Moves the pixels by the field, which has the canvas's size, and paints the fill where it leads outside.
void Distort(Canvas& canvas, const Distortion& distortion);

}  // namespace tfpicpac
