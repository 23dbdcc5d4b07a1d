// Convex regions, and what lies in them of any polygon.
#pragma once

#include <optional>
#include <vector>

#include "ops/geometry/polygon.h"

namespace tfpicpac {

double Area(const Polygon& polygon);

// The point `t` of the way from `a` to `b`.
Point Between(Point a, Point b, double t);

Polygon Mapped(const Matrix& matrix, Polygon polygon);

// Makes `box` hold `point` too.
void Grow(std::optional<Box>& box, Point point);

// Convex polygons that do not overlap. None is empty.
using Pieces = std::vector<Polygon>;

Pieces Inside(Pieces pieces, const std::array<HalfPlane, 4>& frame);
Pieces Outside(const Pieces& pieces, const std::array<HalfPlane, 4>& frame);

// A convex polygon that is not empty.
class Region {
 public:
  explicit Region(Polygon corners);
  // All of an image.
  explicit Region(Size image) : Region(Box{0, 0, double(image.width), double(image.height)}.corners()) {}

  // Both allow for the rounding of stored coordinates.
  bool Holds(Point point) const;
  bool Holds(const Box& box) const;

  // The part of a polygon that is in the region. Where that falls apart, edges without width join the parts:
  // they add no area and no pixels, but they would add to its bounds.
  Polygon Cut(Polygon polygon) const;

  // Grows `box` by the true bounds of that part, as `matrix` maps it. A polygon that only touches adds
  // nothing.
  void AddBounds(const Polygon& polygon, const Matrix& matrix, std::optional<Box>& box) const;

 private:
  // The part of the line from `a` (0) to `b` (1) that is at least `depth` inside. None if first > second.
  std::pair<double, double> Span(Point a, Point b, double depth) const;

  Polygon corners_;
  std::vector<HalfPlane> sides_;
};

bool AnyHolds(const std::vector<Region>& regions, Point point);

}  // namespace tfpicpac
