// Carries out a fold: first says what it needs of the input, so that no more is decoded, and then resamples
// it.
#pragma once

#include "ops/common/layer.h"
#include "ops/geometry/fold.h"
#include "ops/geometry/warp.h"
#include "ops/resample/planes.h"
#include "ops/resample/rearrange.h"
#include "ops/resample/taps.h"

namespace tfpicpac {

// A fold that keeps or swaps the axes is one separable pass. Any other is a separable pass that only shrinks,
// to antialias, and then a bilinear one through the matrix.
class Resampling {
 public:
  explicit Resampling(const Fold& fold);

  DecodeRequest Request() const;

  // The first `channels` channels. Outside the outlines the values are arbitrary, but finite if the input is.
  Planes Run(const std::vector<Layer>& layers, int channels, Arena& arena) const;

  const std::vector<Outline>& outlines() const { return outlines_; }

  // Whether the filter has negative weights, so that results may leave the input's range.
  bool overshoots() const {
    return interpolation_ == Interpolation::kBicubic || interpolation_ == Interpolation::kLanczos3;
  }

 private:
  void PlanAligned(const Fold& fold, const Polygon& visible);
  void PlanProjective(const Fold& fold, const Polygon& visible);

  Size size_;
  Interpolation interpolation_;
  Border border_;
  bool copies_, projective_, transposed_ = false;
  std::vector<Outline> outlines_;
  Axis x_, y_;        // of the separable pass
  Rect shown_;        // where in the output that pass lands, if it is the only one
  Matrix to_shrunk_;  // from the output to that pass's result, if not
};

// Around resampled values. They hold any bytes, or floats of 0.
struct Margins {
  int left = 0, top = 0, right = 0, bottom = 0;
};

// A plane of x.count by y.count for each of the layers' first `channels` channels: uint8 from uint8, and
// float32 from anything else. The axes are in the image's pixels, whatever grids the layers are on.
// With `unrounded`, uint8 gives float32 too. With `margins`, the planes are that much larger.
Planes ResampleSeparably(const std::vector<Layer>& layers, int channels, const Axis& x, const Axis& y,
                         Interpolation interpolation, Arena& arena, bool unrounded = false,
                         Margins margins = {});

// Samples planes through any matrix. It does not antialias: shrink the planes first. `to_input` maps the
// output, of `size`, to the planes, which must be alike in size, depth and stride. Sampling is bilinear
// unless `nearest`. A constant border is taken as an edge border, since the caller paints over it. With
// `unrounded`, uint8 gives float32.
Planes SampleProjectively(const Planes& planes, const Matrix& to_input, Size size, bool nearest,
                          Border border, Arena& arena, bool unrounded = false);

// Writes the points of the input that the centres of row `y`'s pixels show.
using RowLocator = std::function<void(int y, float* xs, float* ys)>;

// The same through any map.
Planes SampleAt(const Planes& planes, const RowLocator& locate, Size size, bool nearest, Border border,
                Arena& arena, bool unrounded = false);

}  // namespace tfpicpac
