#include "ops/geometry/region.h"

#include <algorithm>
#include <cmath>

#include "ops/geometry/boxes.h"

namespace tfpicpac {
namespace {

constexpr double kStoredError = 1e-3;  // pixels
constexpr double kNothing = 1e-6;      // a length or an area that only rounding can have made

double SignedArea(const Polygon& polygon) {
  double twice = 0;
  for (size_t i = 2; i < polygon.size(); ++i) {
    const Point a = polygon[0], b = polygon[i - 1], c = polygon[i];
    twice += (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
  }
  return twice / 2;
}

// By the even-odd rule.
bool Contains(const Polygon& polygon, Point point) {
  bool inside = false;
  for (size_t i = 0; i < polygon.size(); ++i) {
    const Point a = polygon[i], b = polygon[(i + 1) % polygon.size()];
    if ((a.y > point.y) != (b.y > point.y))
      inside ^= point.x < Between(a, b, (point.y - a.y) / (b.y - a.y)).x;
  }
  return inside;
}

}  // namespace

double Area(const Polygon& polygon) { return std::abs(SignedArea(polygon)); }

Point Between(Point a, Point b, double t) { return {a.x + t * (b.x - a.x), a.y + t * (b.y - a.y)}; }

Polygon Mapped(const Matrix& matrix, Polygon polygon) {
  for (Point& point : polygon) point = matrix(point);
  return polygon;
}

void Grow(std::optional<Box>& box, Point p) {
  const Box point{p.x, p.y, p.x, p.y};
  box = box ? Enclosing(*box, point) : point;
}

Pieces Inside(Pieces pieces, const std::array<HalfPlane, 4>& frame) {
  for (Polygon& piece : pieces) {
    for (const HalfPlane& side : frame) Clip(piece, side);
  }
  const auto empty = [](const Polygon& piece) { return !(Area(piece) > kNothing); };
  pieces.erase(std::remove_if(pieces.begin(), pieces.end(), empty), pieces.end());
  return pieces;
}

Pieces Outside(const Pieces& pieces, const std::array<HalfPlane, 4>& frame) {
  Pieces outside;
  for (Polygon rest : pieces) {
    for (const HalfPlane& side : frame) {
      Polygon beyond = rest;
      Clip(beyond, {-side.a, -side.b, -side.c});
      if (Area(beyond) > kNothing) outside.push_back(std::move(beyond));
      Clip(rest, side);
    }
  }
  return outside;
}

Region::Region(Polygon corners) : corners_(std::move(corners)) {
  if (SignedArea(corners_) < 0) std::reverse(corners_.begin(), corners_.end());
  for (size_t i = 0; i < corners_.size(); ++i) {
    const Point from = corners_[i], to = corners_[(i + 1) % corners_.size()];
    const double length = std::hypot(to.x - from.x, to.y - from.y);
    if (length < kNothing) continue;
    const double a = (from.y - to.y) / length, b = (to.x - from.x) / length;
    sides_.push_back({a, b, -a * from.x - b * from.y});
  }
}

bool Region::Holds(Point point) const {
  const auto within = [&](const HalfPlane& side) { return side.Distance(point) >= -kStoredError; };
  return sides_.size() >= 3 && std::all_of(sides_.begin(), sides_.end(), within);
}

bool Region::Holds(const Box& box) const {
  return Holds(Point{box.x0, box.y0}) && Holds(Point{box.x1, box.y0}) && Holds(Point{box.x1, box.y1}) &&
         Holds(Point{box.x0, box.y1});
}

bool AnyHolds(const std::vector<Region>& regions, Point point) {
  return std::any_of(regions.begin(), regions.end(),
                     [&](const Region& region) { return region.Holds(point); });
}

Polygon Region::Cut(Polygon polygon) const {
  if (sides_.size() < 3) return {};
  for (const HalfPlane& side : sides_) Clip(polygon, side);
  return polygon;
}

std::pair<double, double> Region::Span(Point a, Point b, double depth) const {
  double first = 0, last = 1;
  for (const HalfPlane& side : sides_) {
    const double from = side.Distance(a) - depth, to = side.Distance(b) - depth;
    if (from < 0 && to < 0) return {1, 0};
    if (from < 0) first = std::max(first, from / (from - to));
    if (to < 0) last = std::min(last, from / (from - to));
  }
  return {first, last};
}

// The common part's vertices are the ends of the polygon's edges, cut to the region, and those of the
// region's corners that the polygon covers.
void Region::AddBounds(const Polygon& polygon, const Matrix& matrix, std::optional<Box>& box) const {
  if (sides_.size() < 3) return;
  for (size_t i = 0; i < polygon.size(); ++i) {
    const Point a = polygon[i], b = polygon[(i + 1) % polygon.size()];
    if (const auto [first, last] = Span(a, b, kStoredError); first > last) continue;
    const auto [first, last] = Span(a, b, 0);
    Grow(box, matrix(Between(a, b, first)));
    Grow(box, matrix(Between(a, b, last)));
  }
  Point middle;
  for (const Point p : corners_)
    middle = {middle.x + p.x / corners_.size(), middle.y + p.y / corners_.size()};
  for (const Point corner : corners_) {
    // A corner that lies on an edge counts by what is just inside it.
    const double distance = std::hypot(middle.x - corner.x, middle.y - corner.y);
    const Point probe = Between(corner, middle, std::fmin(50 * kStoredError / distance, 1));
    if (Contains(polygon, probe)) Grow(box, matrix(corner));
  }
}

}  // namespace tfpicpac
