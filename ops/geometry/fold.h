// Neighbouring geometric steps, folded into one resampling.
#pragma once

#include <array>
#include <vector>

#include "ops/common/pixels.h"
#include "ops/geometry/polygon.h"
#include "ops/geometry/warp.h"

namespace tfpicpac {

// The sides, in the fold's output, of a step's input. Outside them lies that step's fill.
struct Outline {
  std::vector<HalfPlane> sides;
  const Sampling* sampling;
};

class Fold {
 public:
  explicit Fold(Size input) : input_(input), size_(input), window_{0, 0, input.width, input.height} {}

  // Appends a step, or returns false if it must see this fold's finished pixels. The first is always taken.
  bool Add(const Warp& warp);

  Size size() const { return size_; }
  const Matrix& matrix() const { return matrix_; }
  Interpolation interpolation() const { return interpolation_; }
  Border border() const { return border_; }

  // Whether the output is made of the input's own pixel values.
  bool copies() const { return !resampled_ || interpolation_ == Interpolation::kNearest; }

  // The input pixels that a filter may read: what was cropped away before a resize must not bleed in.
  Rect window() const { return window_; }

  // The width and height, in input pixels, of the coarsest pixels that the image passes through. Filtering by
  // these antialiases, and keeps a step that shrinks and one that enlarges from cancelling out.
  Point footprint() const { return footprint_; }

  // Earliest first, so that later ones paint over them. Steps that show nothing outside their input have
  // none.
  std::vector<Outline> Outlines() const;

  // The part of the output that shows input pixels, or nothing.
  Polygon Visible(const std::vector<Outline>& outlines) const;

 private:
  struct Exposure {
    Matrix to_input;  // from the fold's input to the step's
    Size input;
    const Sampling* sampling;
    std::array<bool, 4> shown = {true, true, true, true};  // false for a side that has been cropped away
  };

  void NarrowWindow();
  void DropHiddenSides();

  Size input_, size_;
  Matrix matrix_;
  Rect window_;
  Point footprint_{1, 1};
  Interpolation interpolation_ = Interpolation::kBilinear;
  Border border_ = Border::kConstant;
  bool resampled_ = false;
  Box uncropped_{0, 0, double(input_.width), double(input_.height)};  // in the input
  std::vector<Exposure> exposures_;
};

// The whole pixels that `box` touches, within `limits`. Never empty.
Rect Enclose(const Box& box, Rect limits);

}  // namespace tfpicpac
