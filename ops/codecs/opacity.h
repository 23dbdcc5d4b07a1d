// Images whose last channel is opacity. Opaque is an integer type's largest value, or 1 in a float.
#pragma once

#include "ops/common/pixels.h"

namespace tfpicpac {

// Returns a copy whose colours are no longer multiplied by their opacity.
Pixels Unpremultiply(const Pixels& image, Arena& arena);

// Returns the image as it looks on a white page. Opaque pixels and the last channel keep their values.
Pixels LayOnWhite(const Pixels& image, Arena& arena);

}  // namespace tfpicpac
