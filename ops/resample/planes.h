// The engine's working image: a plane for each channel, all uint8 or all float32.
#pragma once

#include <vector>

#include "ops/common/pixels.h"
#include "ops/geometry/matrix.h"

namespace tfpicpac {

using Planes = std::vector<Pixels>;

// Uninitialised. Every row may be written up to 8 values past its end.
inline Pixels AllocatePlane(Arena& arena, Size size, Depth depth) {
  Pixels plane = Pixels::Allocate(arena, (size.width + 7 + 32) / 32 * 32, size.height, 1, depth);
  plane.width = size.width;
  return plane;
}

inline Pixels Crop(Pixels pixels, Rect rect) {
  pixels.data += rect.y0 * pixels.stride + size_t(rect.x0) * pixels.channels * ByteSize(pixels.depth);
  pixels.width = rect.width();
  pixels.height = rect.height();
  return pixels;
}

// As VisitDepth, for the types that planes are stored in. Only those of labels are int32.
template <typename Visitor>
void VisitStored(Depth stored, Visitor visit) {
  stored == Depth::kU8 ? visit(uint8_t{}) : stored == Depth::kI32 ? visit(int32_t{}) : visit(float{});
}

}  // namespace tfpicpac
