#include "ops/geometry/polygon.h"

#include <algorithm>
#include <cmath>

namespace tfpicpac {

std::array<HalfPlane, 4> Preimage(const Matrix& matrix, Size size) {
  // With (X, Y, W) the mapped point: X >= 0, width * W - X >= 0, and likewise for Y.
  const auto side = [&](int row, double sign, double extent) {
    const auto term = [&](int j) { return sign * matrix.m[row][j] + extent * matrix.m[2][j]; };
    const double length = std::max(std::sqrt(term(0) * term(0) + term(1) * term(1)), 1e-12);
    return HalfPlane{term(0) / length, term(1) / length, term(2) / length};
  };
  return {side(0, 1, 0), side(0, -1, size.width), side(1, 1, 0), side(1, -1, size.height)};
}

void Clip(Polygon& polygon, const HalfPlane& side, double margin) {
  const auto distance = [&](Point p) { return side.Distance(p) + margin; };
  if (std::all_of(polygon.begin(), polygon.end(), [&](Point p) { return distance(p) >= 0; })) return;
  Polygon kept;
  kept.reserve(polygon.size() + 2);
  Point from = polygon.back();
  for (const Point to : polygon) {
    const double d0 = distance(from), d1 = distance(to);
    if ((d0 >= 0) != (d1 >= 0)) {
      const double t = d0 / (d0 - d1);
      kept.push_back({from.x + t * (to.x - from.x), from.y + t * (to.y - from.y)});
    }
    if (d1 >= 0) kept.push_back(to);
    from = to;
  }
  polygon = std::move(kept);
}

Box Bounds(const Polygon& polygon) {
  Box box{polygon[0].x, polygon[0].y, polygon[0].x, polygon[0].y};
  for (const Point p : polygon) {
    box = {std::min(box.x0, p.x), std::min(box.y0, p.y), std::max(box.x1, p.x), std::max(box.y1, p.y)};
  }
  return box;
}

}  // namespace tfpicpac
