// The rectangle, at any angle, around an object as it lies in the output.
#pragma once

#include "ops/geometry/oriented_box.h"
#include "ops/transforms/objects.h"

namespace tfpicpac {

// Of a whole object it is the one of least area. A cut object keeps the direction that it had whole, unless
// it is also distorted, and the rectangle closes in on what is in view. Corners may lie outside the output.
OrientedBox OrientedBoxOf(const PlacedObject& object);

}  // namespace tfpicpac
