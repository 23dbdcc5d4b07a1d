// Anchor boxes on a feature pyramid, and boxes written as offsets from them. All arithmetic is float64.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "ops/geometry/polygon.h"

namespace tfpicpac {

constexpr int64_t kMaxAnchors = 1 << 24;

struct PyramidLevel {
  int rows = 0, columns = 0;
  double stride = 1;
  double size = 1;                     // the side of a square anchor of scale 1
  std::vector<double> ratios, scales;  // height over width; factors on `size`
  double offset = 0;                   // cell (i, j) is centred on (i + offset, j + offset) * stride
};

// Appends a level's anchors, unclipped. Order, slowest first: row, column, ratio, scale.
void AddAnchors(const PyramidLevel& level, std::vector<Box>& anchors);

inline double Area(const Box& box) { return box.height() * box.width(); }

// False for a box that is empty, inverted or not finite.
inline bool HasArea(const Box& box) { return box.width() > 0 && Area(box) > 0 && Area(box) < 1e300; }

inline double Intersection(const Box& a, const Box& b) {
  return std::max(std::min(a.y1, b.y1) - std::max(a.y0, b.y0), 0.0) *
         std::max(std::min(a.x1, b.x1) - std::max(a.x0, b.x0), 0.0);
}

// The order of operations is fixed, because rounding decides which anchors tie for a small box.
inline double Iou(const Box& a, const Box& b) {
  const double shared = Intersection(a, b);
  return shared / ((Area(a) + Area(b)) - shared);
}

// The centre's shift in anchor heights and widths, then the logarithms of the ratios of heights and widths.
using Offsets = std::array<double, 4>;

Offsets EncodeOffsets(const Box& anchor, const Box& box);
Box DecodeOffsets(const Box& anchor, const Offsets& offsets);

}  // namespace tfpicpac
