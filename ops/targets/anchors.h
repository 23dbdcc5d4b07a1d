// Anchor boxes on a feature pyramid, and boxes written as offsets from them. All arithmetic is float64.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ops/geometry/boxes.h"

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

// The centre's shift in anchor heights and widths, then the logarithms of the ratios of heights and widths.
using Offsets = std::array<double, 4>;

Offsets EncodeOffsets(const Box& anchor, const Box& box);
Box DecodeOffsets(const Box& anchor, const Offsets& offsets);

}  // namespace tfpicpac
