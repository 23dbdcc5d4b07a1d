// The shapes that NMS works on. Each kind reads itself from a row of floats, and gives its hull and its
// overlap with another.
#pragma once

#include <algorithm>
#include <cmath>

#include "ops/nms/box_index.h"

namespace tfpicpac {

// How a row is read. Which axis comes first does not matter for upright boxes.
enum class ShapeFormat {
  kCorners,    // x0, y0, x1, y1, with the two corners in either order
  kSized,      // x0, y0, width, height
  kCentred,    // the centre's x and y, width, height
  kCircle,     // x, y, radius
  kRotated,    // the centre's x and y, width, height, and degrees from the x axis towards the y axis
  kPicpacBox,  // as kCorners, but an inverted box is empty
  kPicpacCircle,
};

constexpr int RowLength(ShapeFormat format) {
  if (format == ShapeFormat::kCircle || format == ShapeFormat::kPicpacCircle) return 3;
  return format == ShapeFormat::kRotated ? 5 : 4;
}

// Outside this range a shape overlaps nothing, since float32 cannot give its IoU.
inline bool Measurable(const Hull& hull) {
  return hull.area >= 1e-30f && (hull.x1 - hull.x0) * (hull.y1 - hull.y0) <= 1e37f;
}

struct UprightBox {
  static constexpr bool kFillsHull = true;

  UprightBox(const float* row, ShapeFormat format, float /*threshold*/) {
    float x0 = row[0], y0 = row[1], x1 = row[2], y1 = row[3];
    if (format == ShapeFormat::kSized) x1 += x0, y1 += y0;
    if (format == ShapeFormat::kCentred)
      x1 = x0 + row[2] / 2, y1 = y0 + row[3] / 2, x0 -= row[2] / 2, y0 -= row[3] / 2;
    hull = {std::min(x0, x1), std::min(y0, y1), std::max(x0, x1), std::max(y0, y1), 0};
    hull.area = (hull.x1 - hull.x0) * (hull.y1 - hull.y0);
  }

  float Shared(const UprightBox& other) const {
    return std::max(std::min(hull.x1, other.hull.x1) - std::max(hull.x0, other.hull.x0), 0.f) *
           std::max(std::min(hull.y1, other.hull.y1) - std::max(hull.y0, other.hull.y0), 0.f);
  }

  // In float32 and in TensorFlow's order, so that a pair right at the threshold goes the same way.
  float Overlap(const UprightBox& other) const {
    const float shared = Shared(other);
    return shared / (hull.area + other.hull.area - shared);
  }

  Hull hull;
};

// Overlap is intersection / (union + 1).
struct PicpacBox : UprightBox {
  PicpacBox(const float* row, ShapeFormat format, float threshold) : UprightBox(row, format, threshold) {
    if (row[2] < row[0] || row[3] < row[1]) hull.area = 0;
  }

  float Overlap(const PicpacBox& other) const {
    const float shared = Shared(other);
    return shared / (hull.area + other.hull.area - shared + 1);
  }
};

struct Circle {
  static constexpr bool kFillsHull = false;

  Circle(const float* row, ShapeFormat format, float threshold);
  float Overlap(const Circle& other) const;

  double x, y, radius;
  Hull hull;
};

// Overlap is 1 - distance / (larger radius + 1). That is no IoU, so the hull holds all centres that could be
// near enough, and claims next to no area.
struct PicpacCircle {
  static constexpr bool kFillsHull = false;

  PicpacCircle(const float* row, ShapeFormat format, float threshold);
  float Overlap(const PicpacCircle& other) const;

  float x, y, radius;
  Hull hull;
};

struct RotatedBox {
  static constexpr bool kFillsHull = false;

  RotatedBox(const float* row, ShapeFormat format, float threshold);
  float Overlap(const RotatedBox& other) const;

  double x, y, half_width, half_height, cos, sin;
  Hull hull;
};

}  // namespace tfpicpac
