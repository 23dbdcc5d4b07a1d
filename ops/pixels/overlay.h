// Laying one image over another.
#pragma once

#include "ops/pixels/canvas.h"

namespace tfpicpac {

// Lays `partner` on the canvas with its top left at (x, y). It must lie wholly inside. Throws if its values
// are not of the canvas's kind.
void Overlay(Canvas& canvas, Canvas partner, int x, int y, float opacity);

}  // namespace tfpicpac
