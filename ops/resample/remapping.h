// Moving pixels by a displacement field.
#pragma once

#include "ops/geometry/field.h"
#include "ops/resample/planes.h"

namespace tfpicpac {

// As SampleProjectively, through the distortion's field. The planes have the field's size.
Planes Remap(const Planes& planes, const Distortion& distortion, Arena& arena);

// Moves one plane of uint8 or int32 labels, by nearest sampling. A constant border gives `fill`.
Pixels RemapLabels(const Pixels& labels, const Distortion& distortion, int32_t fill, Arena& arena);

}  // namespace tfpicpac
