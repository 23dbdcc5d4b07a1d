// Carries out a fold: first says what it needs of the input, so that no more is decoded, and then resamples
// it.
#pragma once

#include "ops/common/layer.h"
#include "ops/geometry/fold.h"
#include "ops/resample/planes.h"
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

}  // namespace tfpicpac
