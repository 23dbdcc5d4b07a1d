// Moving pixels without blending them. A pixel may have any number of bytes, and what lies outside the input
// patch is 0. Positions are float64; the engine's float32 would pick other pixels where they nearly tie.
#pragma once

#include <vector>

#include "ops/loaders/exact/patch.h"

namespace tfpicpac::exact {

// The whole pixels that hold `rect` once it is mapped.
Rect MapRect(const Matrix& matrix, Rect rect);

// The `part` of the output of an affine map. A plain crop is a view of the input.
Patch WarpNearest(const Patch& input, const Matrix& matrix, Rect part, Arena& arena);

// scipy.ndimage.zoom with order 0, which aligns the centres of the corner pixels.
class CornerResize {
 public:
  CornerResize(Size from, Size to);

  // As much of `part` as comes from the patch.
  Patch Run(const Patch& input, Rect part, Arena& arena) const;

 private:
  std::vector<int> columns_, rows_;  // the input of each output
};

}  // namespace tfpicpac::exact
