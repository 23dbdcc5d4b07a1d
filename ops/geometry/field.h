// A displacement field: for each point of a distorted image, the point of the input that it shows.
#pragma once

#include <memory>
#include <vector>

#include "ops/common/pixels.h"
#include "ops/geometry/polygon.h"
#include "ops/geometry/warp.h"

namespace tfpicpac {

// Displacements are given at the corners of equal cells that span the image, and are bilinear in between. The
// input and the output have one size. Whoever makes a field sees that it does not fold over itself.
class Field {
 public:
  // `dx` and `dy` are in pixels. Each has cells.height + 1 rows of cells.width + 1 values.
  Field(Size size, Size cells, std::vector<float> dx, std::vector<float> dy);

  Size size() const { return size_; }

  // The same distortion of a larger or smaller copy of the image.
  Field Resized(Size size) const;

  // Weakens the whole field, if need be, until no line anywhere shows less than `share` of its own length of
  // the input, measured in its own direction. For a share above 0, that rules out folds.
  void KeepStretchAbove(double share);

  // The point of the output that shows `input`. It lies outside the image if none does.
  Point Invert(Point input) const;

  // Pixels of the output, among which are all that show some of `input`. They may be none.
  Rect Reach(const Box& input) const;

 private:
  friend class FieldScanner;

  // The input point that `output` shows, and its derivatives along x and y.
  struct Tangent {
    Point at, along_x, along_y;
  };

  Tangent At(Point output) const;
  void Scale(double x, double y);
  // The least and the greatest displacements in the cells that `part` touches.
  Box Extremes(const Box& part) const;

  Size size_, cells_;
  Point density_;  // cells a pixel
  std::vector<float> dx_, dy_;
  Box extremes_;
};

// Evaluates a field along rows of pixels, fastest from the top down. The field must outlive it.
class FieldScanner {
 public:
  // For the columns [x0, x1).
  FieldScanner(const Field& field, int x0, int x1);

  // Writes the input points that the centres of those pixels of row `y` show.
  void Locate(int y, float* xs, float* ys);

 private:
  // Interpolates one row of the field's corners to the columns: all dx, and then all dy.
  void Spread(int row, std::vector<float>& to) const;

  const Field& field_;
  int x0_;
  std::vector<int32_t> cells_;  // of each column
  std::vector<float> shares_;   // of the way across that cell
  int row_ = -2;                // of the cells between `upper_` and `lower_`
  std::vector<float> upper_, lower_;
};

// A step that moves pixels by a field, with its random choices already made.
struct Distortion {
  std::shared_ptr<const Field> field;
  const Sampling* sampling;
};

}  // namespace tfpicpac
