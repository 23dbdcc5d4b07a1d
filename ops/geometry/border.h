// Which pixel a border shows at a place outside the image.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ops/geometry/warp.h"

namespace tfpicpac {

// The index that stands for `i` along a side of `extent`. Outside it, a constant border gives -1.
inline int BorderedIndex(int64_t i, int extent, Border border) {
  if (i >= 0 && i < extent) return i;
  if (border == Border::kConstant) return -1;
  if (border == Border::kEdge) return i < 0 ? 0 : extent - 1;
  const int64_t repeated = border == Border::kSymmetric;
  const int64_t period = std::max<int64_t>(2 * (extent - 1 + repeated), 1);
  const int64_t phase = (i % period + period) % period;
  return phase < extent ? phase : period - repeated - phase;
}

}  // namespace tfpicpac
