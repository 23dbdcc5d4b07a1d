#include "ops/geometry/oriented_box.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "ops/geometry/region.h"

namespace tfpicpac {
namespace {

double Along(Point point, Point direction) { return point.x * direction.x + point.y * direction.y; }

bool TurnsClockwise(Point a, Point b, Point c) {
  return (b.x - a.x) * (c.y - b.y) > (b.y - a.y) * (c.x - b.x);
}

// A hull's farthest vertex in a direction that only turns clockwise, so that it goes round once in all.
class Caliper {
 public:
  explicit Caliper(const Polygon& hull) : hull_(hull) {}

  double Reach(Point direction) {
    const auto nearer = [&](Point a, Point b) { return Along(a, direction) < Along(b, direction); };
    if (at_ == hull_.end()) at_ = std::max_element(hull_.begin(), hull_.end(), nearer);
    while (nearer(*at_, *Next())) at_ = Next();
    return Along(*at_, direction);
  }

 private:
  Polygon::const_iterator Next() const { return at_ + 1 == hull_.end() ? hull_.begin() : at_ + 1; }

  const Polygon& hull_;
  Polygon::const_iterator at_ = hull_.end();
};

}  // namespace

Polygon OrientedBox::corners() const {
  return Mapped(Matrix::Translation(centre.x, centre.y) * Levelling(-angle),
                Box{-width / 2, -height / 2, width / 2, height / 2}.corners());
}

double AngleOf(Point from, Point to) { return std::atan2(to.y - from.y, to.x - from.x) * 180 / M_PI; }

OrientedBox Oriented(const Box& levelled, double angle) {
  constexpr double kSlack = 1e-3;  // pixels or degrees, which covers the rounding of stored coordinates
  const Point centre{(levelled.x0 + levelled.x1) / 2, (levelled.y0 + levelled.y1) / 2};
  OrientedBox box{Levelling(-angle)(centre), levelled.width(), levelled.height(), angle};
  if (box.width < box.height) {
    std::swap(box.width, box.height);
    box.angle += 90;
  }
  const double period = box.width - box.height < kSlack ? 90 : 180;
  box.angle -= period * std::floor((box.angle + kSlack) / period + 0.5);
  box.angle = std::max(box.angle, -period / 2);
  return box;
}

// Andrew's monotone chain (1979).
Polygon ConvexHull(Polygon points) {
  std::sort(points.begin(), points.end(),
            [](Point a, Point b) { return std::tie(a.x, a.y) < std::tie(b.x, b.y); });
  if (points.size() < 3) return points;
  Polygon hull;
  for (int half = 0; half < 2; ++half) {
    const size_t start = hull.size();
    for (const Point point : points) {
      while (hull.size() >= start + 2 && !TurnsClockwise(hull.end()[-2], hull.back(), point)) hull.pop_back();
      hull.push_back(point);
    }
    hull.pop_back();  // the other half starts there
    std::reverse(points.begin(), points.end());
  }
  return hull;
}

double LeastAreaAngle(const Polygon& hull) {
  Caliper ahead(hull), behind(hull), across(hull);
  double least = INFINITY, angle = 0;
  for (size_t i = 0; i < hull.size(); ++i) {
    const Point from = hull[i], to = hull[(i + 1) % hull.size()];
    const double length = std::hypot(to.x - from.x, to.y - from.y);
    if (length < 1e-6) continue;  // its direction is all rounding
    const Point edge{(to.x - from.x) / length, (to.y - from.y) / length}, inward{-edge.y, edge.x};
    const double area =
        (ahead.Reach(edge) + behind.Reach({-edge.x, -edge.y})) * (across.Reach(inward) - Along(from, inward));
    if (area >= least) continue;
    least = area;
    angle = AngleOf(from, to);
  }
  return angle;
}

}  // namespace tfpicpac
