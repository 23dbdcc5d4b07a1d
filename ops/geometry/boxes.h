// Measuring and comparing upright boxes, in float64.
#pragma once

#include <algorithm>

#include "ops/geometry/polygon.h"

namespace tfpicpac {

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

// Inverted if they do not meet.
inline Box Common(const Box& a, const Box& b) {
  return {std::max(a.x0, b.x0), std::max(a.y0, b.y0), std::min(a.x1, b.x1), std::min(a.y1, b.y1)};
}

inline Box Enclosing(const Box& a, const Box& b) {
  return {std::min(a.x0, b.x0), std::min(a.y0, b.y0), std::max(a.x1, b.x1), std::max(a.y1, b.y1)};
}

inline Box Shifted(const Box& box, double x, double y) {
  return {box.x0 + x, box.y0 + y, box.x1 + x, box.y1 + y};
}

inline Box Widened(const Box& box, double margin) {
  return {box.x0 - margin, box.y0 - margin, box.x1 + margin, box.y1 + margin};
}

inline bool Holds(const Box& outer, const Box& inner) {
  return outer.x0 <= inner.x0 && outer.y0 <= inner.y0 && outer.x1 >= inner.x1 && outer.y1 >= inner.y1;
}

inline Box Spanning(Point a, Point b) {
  return {std::min(a.x, b.x), std::min(a.y, b.y), std::max(a.x, b.x), std::max(a.y, b.y)};
}

}  // namespace tfpicpac
