// Keeping the holes of an image, which are not finite, apart from its values.
#pragma once

#include "ops/pixels/canvas.h"

namespace tfpicpac {

// Takes the value of `nearest` wherever the canvas's filter has reached a hole. Both show the same.
void PatchHoles(Canvas& canvas, Canvas nearest);

// Puts `value` in the place of each `hole`.
void ReplaceHoles(Canvas& canvas, float hole, float value);

}  // namespace tfpicpac
