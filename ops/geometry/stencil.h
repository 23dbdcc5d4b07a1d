// A set of whole pixels, of any shape.
#pragma once

#include <functional>
#include <vector>

#include "ops/geometry/field.h"

namespace tfpicpac {

// Passes spans to its argument. They may overlap.
using SpanSource = std::function<void(const SpanUser&)>;

class Stencil {
 public:
  explicit Stencil(const SpanSource& spans);

  // Holds all its pixels. It is empty if there are none.
  Rect bounds() const { return bounds_; }

  // Whether the point lies on one of its pixels.
  bool Holds(Point point) const;

  // Passes on its pixels in row `y`.
  void ForEachSpan(int y, const SpanUser& use) const;

  // Passes on the pixels of another image's span whose centres `to_stencil` takes onto the stencil or,
  // unless `on`, off it.
  void Filter(const Matrix& to_stencil, bool on, int y, int x0, int x1, const SpanUser& use) const;

  // The pixels of a field's output whose centres show the stencil.
  Stencil Through(const Field& field) const;

  // The same shape in a copy of the image that is so many times as wide, and as high.
  Stencil Scaled(double x, double y) const;

 private:
  // Without pixels.
  explicit Stencil(Rect bounds);

  // Where the flag of pixel (x, y) is. It may be one pixel outside the bounds.
  size_t Index(int x, int y) const { return (y - bounds_.y0 + 1) * stride_ + (x - bounds_.x0 + 1); }
  // Writes whether each of `count` points lies on the stencil. `at(i)` gives them.
  template <typename At>
  void Look(int count, At at, uint8_t* found) const;

  Rect bounds_;
  size_t stride_;
  std::vector<uint8_t> flags_;  // 1 or 0, with a rim of 0 that stands for all that is outside the bounds
};

}  // namespace tfpicpac
