// This folder reproduces other libraries' pixels. Where the engine folds steps and rounds once, these
// functions take one step at a time, on interleaved 8-bit values, and round as the library in question does.
#pragma once

#include <algorithm>
#include <cstring>

#include "ops/common/pixels.h"
#include "ops/geometry/matrix.h"

namespace tfpicpac::exact {

inline Rect Whole(Size size) { return {0, 0, size.width, size.height}; }

// All zeros if they do not meet.
inline Rect Intersect(Rect a, Rect b) {
  const Rect both{std::max(a.x0, b.x0), std::max(a.y0, b.y0), std::min(a.x1, b.x1), std::min(a.y1, b.y1)};
  return both.empty() ? Rect() : both;
}

// The part of an image that is at hand, addressed by the image's coordinates. It owns nothing.
struct Patch {
  Pixels pixels;
  int left = 0, top = 0;

  static Patch Allocate(Arena& arena, Rect rect, int channels) {
    return {Pixels::Allocate(arena, rect.width(), rect.height(), channels, Depth::kU8), rect.x0, rect.y0};
  }

  static Patch Zeros(Arena& arena, Rect rect, int channels) {
    const Patch patch = Allocate(arena, rect, channels);
    std::memset(patch.pixels.data, 0, patch.pixels.stride * rect.height());
    return patch;
  }

  int channels() const { return pixels.channels; }
  Rect rect() const { return {left, top, left + pixels.width, top + pixels.height}; }
  uint8_t* At(int x, int y) const { return pixels.Row(y - top) + ptrdiff_t{x - left} * channels(); }

  // `part` lies within the patch, or is empty.
  Patch View(Rect part) const {
    if (part.empty()) return {{pixels.data, pixels.stride, 0, 0, channels()}};
    return {{At(part.x0, part.y0), pixels.stride, part.width(), part.height(), channels()}, part.x0, part.y0};
  }
};

}  // namespace tfpicpac::exact
