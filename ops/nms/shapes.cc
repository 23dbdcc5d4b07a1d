#include "ops/nms/shapes.h"

#include "ops/geometry/polygon.h"

namespace tfpicpac {
namespace {

// Rounded outwards.
Hull HullAround(double x, double y, double reach_x, double reach_y, double area) {
  return {std::nextafterf(x - reach_x, -INFINITY), std::nextafterf(y - reach_y, -INFINITY),
          std::nextafterf(x + reach_x, INFINITY), std::nextafterf(y + reach_y, INFINITY), float(area)};
}

// The part of a circle that lies beyond the chord which it shares with another, `distance` away.
double Segment(double radius, double other_radius, double distance) {
  const double cosine =
      (distance * distance + radius * radius - other_radius * other_radius) / (2 * distance * radius);
  const double angle = 2 * std::acos(std::clamp(cosine, -1.0, 1.0));
  return radius * radius * (angle - std::sin(angle)) / 2;
}

}  // namespace

Circle::Circle(const float* row, ShapeFormat, float)
    : x(row[0]),
      y(row[1]),
      radius(std::abs(row[2])),
      hull(HullAround(x, y, radius, radius, M_PI * radius * radius)) {}

float Circle::Overlap(const Circle& other) const {
  const double distance = std::hypot(x - other.x, y - other.y);
  const double small = std::min(radius, other.radius), large = std::max(radius, other.radius);
  if (distance >= small + large) return 0;
  if (distance <= large - small) return small * small / (large * large);
  const double shared = Segment(small, large, distance) + Segment(large, small, distance);
  return shared / (M_PI * (small * small + large * large) - shared);
}

PicpacCircle::PicpacCircle(const float* row, ShapeFormat, float threshold)
    : x(row[0]), y(row[1]), radius(row[2]) {
  const double reach = (1.001 - std::min(threshold, 1.f)) * (std::max(radius, 0.f) + 1);
  hull = HullAround(x, y, reach, reach, 1e-30f);
}

float PicpacCircle::Overlap(const PicpacCircle& other) const {
  return 1 - std::hypot(x - other.x, y - other.y) / (std::max({radius, other.radius, 0.f}) + 1);
}

RotatedBox::RotatedBox(const float* row, ShapeFormat, float)
    : x(row[0]),
      y(row[1]),
      half_width(std::abs(row[2]) / 2.0),
      half_height(std::abs(row[3]) / 2.0),
      cos(std::cos(row[4] * M_PI / 180)),
      sin(std::sin(row[4] * M_PI / 180)),
      hull(HullAround(x, y, std::abs(cos) * half_width + std::abs(sin) * half_height,
                      std::abs(sin) * half_width + std::abs(cos) * half_height,
                      4 * half_width * half_height)) {}

float RotatedBox::Overlap(const RotatedBox& other) const {
  // The other box, seen from this one's centre and along its axes, is clipped by its four sides.
  const double dx = other.x - x, dy = other.y - y;
  const Point centre{dx * cos + dy * sin, dy * cos - dx * sin};
  const double turn_cos = other.cos * cos + other.sin * sin, turn_sin = other.sin * cos - other.cos * sin;
  thread_local Polygon polygon;
  polygon.clear();
  for (const Point sign : {Point{-1, -1}, Point{1, -1}, Point{1, 1}, Point{-1, 1}}) {
    const double u = sign.x * other.half_width, v = sign.y * other.half_height;
    polygon.push_back({centre.x + u * turn_cos - v * turn_sin, centre.y + u * turn_sin + v * turn_cos});
  }
  for (const double sign : {-1, 1}) {
    Clip(polygon, {sign, 0, half_width});
    Clip(polygon, {0, sign, half_height});
  }
  double shared = 0;
  for (size_t i = 0, before = polygon.size() - 1; i < polygon.size(); before = i++) {
    shared += (polygon[before].x * polygon[i].y - polygon[i].x * polygon[before].y) / 2;
  }
  const double areas = 4 * (half_width * half_height + other.half_width * other.half_height);
  return std::clamp(shared / (areas - shared), 0.0, 1.0);
}

}  // namespace tfpicpac
