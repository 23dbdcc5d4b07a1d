// Polygons: clipping them by straight lines, and finding their pixels.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "ops/geometry/matrix.h"

namespace tfpicpac {

using Polygon = std::vector<Point>;

struct Box {
  double x0 = 0, y0 = 0, x1 = 0, y1 = 0;

  double width() const { return x1 - x0; }
  double height() const { return y1 - y0; }
  Polygon corners() const { return {{x0, y0}, {x1, y0}, {x1, y1}, {x0, y1}}; }
};

// The points whose signed distance from a line is not negative.
struct HalfPlane {
  double a = 0, b = 0, c = 0;

  double Distance(Point p) const { return a * p.x + b * p.y + c; }
};

// The half-planes whose common points `matrix` takes into an image of `size`. Under perspective that region
// may be unbounded, which is why it is not given by its corners.
std::array<HalfPlane, 4> Preimage(const Matrix& matrix, Size size);

// Cuts away what lies more than `margin` outside the half-plane (Sutherland and Hodgman, 1974).
void Clip(Polygon& polygon, const HalfPlane& side, double margin = 0);

// Of at least one point.
Box Bounds(const Polygon& polygon);

// Takes the columns [x0, x1) of row y, which are never none.
using SpanUser = std::function<void(int y, int x0, int x1)>;

// Passes on the pixels of an image of `size` whose centres are inside by the even-odd rule, top row first. A
// centre on an edge goes to the polygon right of it or below it, so neighbours leave no gap and share
// nothing.
void Rasterise(const Polygon& polygon, Size size, const SpanUser& use);

}  // namespace tfpicpac
