#include "ops/targets/anchors.h"

#include <cmath>

#include "ops/common/error.h"

namespace tfpicpac {
namespace {

Point Centre(const Box& box) { return {box.x0 + 0.5 * box.width(), box.y0 + 0.5 * box.height()}; }

Box Around(Point centre, double width, double height) {
  return {centre.x - 0.5 * width, centre.y - 0.5 * height, centre.x + 0.5 * width, centre.y + 0.5 * height};
}

}  // namespace

void AddAnchors(const PyramidLevel& level, std::vector<Box>& anchors) {
  const double count = 1.0 * level.rows * level.columns * level.ratios.size() * level.scales.size();
  if (anchors.size() + count > kMaxAnchors) {
    Fail(ErrorKind::kBadArgument, "there would be over ", kMaxAnchors, " anchors; use larger strides");
  }
  std::vector<Point> sides;
  for (const double ratio : level.ratios) {
    for (const double scale : level.scales) {
      const double side = level.size * scale;
      sides.push_back({side / std::sqrt(ratio), side * std::sqrt(ratio)});
    }
  }
  // The later levels of a pyramid add about a third.
  if (anchors.empty()) anchors.reserve(count * 1.5);
  for (int row = 0; row < level.rows; ++row) {
    for (int column = 0; column < level.columns; ++column) {
      const Point centre{(column + level.offset) * level.stride, (row + level.offset) * level.stride};
      for (const auto [width, height] : sides) anchors.push_back(Around(centre, width, height));
    }
  }
}

Offsets EncodeOffsets(const Box& anchor, const Box& box) {
  const Point from = Centre(anchor), to = Centre(box);
  return {(to.y - from.y) / anchor.height(), (to.x - from.x) / anchor.width(),
          std::log(box.height() / anchor.height()), std::log(box.width() / anchor.width())};
}

Box DecodeOffsets(const Box& anchor, const Offsets& offsets) {
  const Point from = Centre(anchor);
  return Around({from.x + offsets[1] * anchor.width(), from.y + offsets[0] * anchor.height()},
                anchor.width() * std::exp(offsets[3]), anchor.height() * std::exp(offsets[2]));
}

}  // namespace tfpicpac
