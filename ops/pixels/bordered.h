// Planes with a margin, so that the loops of a filter need no case for the edges.
#pragma once

#include <algorithm>

#include "ops/pixels/canvas.h"
#include "ops/resample/rearrange.h"

namespace tfpicpac {

// The width that a filter's loops run to, so that they end on a whole vector. Planes have room for it.
inline int WholeVectors(int width) { return (width + 31) / 32 * 32; }

// Returns a copy of the plane, whose rows and columns go on for `margin` beyond each edge. Rows then go on
// with zeros for 64 more values.
template <typename T>
Pixels WithMargin(const Pixels& plane, int margin, Border border, Arena& arena) {
  const int width = plane.width, height = plane.height;
  const int span = WholeVectors(width + 2 * margin + 64);
  const Pixels whole = Pixels::Allocate(arena, span, height + 2 * margin, 1, plane.depth);
  const Pixels inner = Crop(whole, {margin, margin, margin + width, margin + height});
  const std::vector<int> left = BorderedIndices(-margin, margin, width, border);
  const std::vector<int> right = BorderedIndices(width, margin, width, border);
  for (int y = -margin; y < height + margin; ++y) {
    const T* from = plane.Row<T>(BorderedIndex(y, height, border));
    T* to = inner.Row<T>(y);
    std::copy_n(from, width, to);
    std::fill_n(to + width + margin, 64, T{});
    for (int i = 0; i < margin; ++i) {
      to[i - margin] = from[left[i]];
      to[width + i] = from[right[i]];
    }
  }
  return inner;
}

// Calls `filter(from, to, zero)` for each colour. `from` has a margin, `to` is the canvas's plane, and `zero`
// has the type of their values.
template <typename Filter>
void FilterWithMargin(Canvas& canvas, int margin, Border border, Filter filter) {
  for (int c = 0; c < canvas.tone.colours; ++c) {
    const Pixels plane = canvas.Settle()[c];
    if (plane.depth == Depth::kU8) {
      filter(WithMargin<uint8_t>(plane, margin, border, canvas.arena()), plane, uint8_t{});
    } else {
      filter(WithMargin<float>(plane, margin, border, canvas.arena()), plane, float{});
    }
  }
}

}  // namespace tfpicpac
