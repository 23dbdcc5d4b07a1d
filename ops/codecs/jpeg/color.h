// From planes to RGB, with the arithmetic of libjpeg-turbo's default ("fancy") upsampling and colour
// conversion.
#pragma once

#include "ops/common/layer.h"

namespace tfpicpac::jpeg {

// The RGB pixels under `y`, which is at full resolution. `cb` and `cr` have steps of 1 or 2, and hold what a
// Layer holds for that region.
Layer ToRgb(const Layer& y, const Layer& cb, const Layer& cr, Arena& arena);

// Fills `rgb` from planes that are all at full resolution. Reads and writes up to 31 pixels past each row.
void ConvertRows(const Pixels& y, const Pixels& cb, const Pixels& cr, const Pixels& rgb);

}  // namespace tfpicpac::jpeg
