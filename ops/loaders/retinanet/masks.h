// This folder makes the batches of tfpicpac.loaders.retinanet, whose boxes come from transformed masks.
// Each mask is held only within its bounds, so the work follows the objects' area and not their number.
#pragma once

#include <array>
#include <vector>

#include "ops/labels/annotation.h"
#include "ops/loaders/exact/patch.h"

namespace tfpicpac::retinanet {

using exact::Patch;

struct Instance {
  Patch mask;  // cut to the values that are not 0
  int64_t class_id;
};

// A view of the smallest rectangle that holds every value that is not 0. It may be empty.
Patch Tighten(const Patch& mask, Arena& arena);

// One byte a value, [height, width, count], in any layout.
struct StackedMasks {
  const uint8_t* data;
  Size size;
  int count;
  std::array<ptrdiff_t, 3> strides;
};

std::vector<Patch> Unstack(const StackedMasks& masks, Arena& arena);

// The object's pixels in an image of `size`. A box without an outline is filled.
Patch DrawObject(const Object& object, Size size, Arena& arena);

}  // namespace tfpicpac::retinanet
