// From planes to RGB, with the arithmetic of libjpeg-turbo's default ("fancy") upsampling and colour
// conversion.
#pragma once

#include "ops/common/layer.h"

namespace tfpicpac::jpeg {

// The RGB pixels under `y`, which is at full resolution. `cb` and `cr` have steps of 1 or 2, and hold what a
// Layer holds for that region.
Layer ToRgb(const Layer& y, const Layer& cb, const Layer& cr, Arena& arena);

}  // namespace tfpicpac::jpeg
