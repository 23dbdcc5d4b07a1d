// One geometric step, with its random choices already made.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "ops/geometry/matrix.h"

namespace tfpicpac {

enum class Interpolation { kBilinear, kNearest, kBicubic, kLanczos3, kArea };

// What lies outside the input a b c d: the fill; a a | a b c d; c b | a b c d; or b a | a b c d.
enum class Border { kConstant, kEdge, kReflect, kSymmetric };

// How a step finds values between and beyond its input's pixels.
struct Sampling {
  Interpolation interpolation = Interpolation::kBilinear;
  bool antialias = true;
  Border border = Border::kConstant;
  std::vector<float> fill;   // none for 0, one for every channel, or one for each
  bool rounds_once = false;  // whether nearest sampling folds with its like, and does not see their pixels
};

struct Warp {
  Matrix matrix;  // input to output
  Size size;      // of the output
  const Sampling* sampling;
  bool fills = true;  // false leaves any values outside its input, for another image to hide
};

// The warp that turns an image stored with an EXIF orientation (1-8) upright.
Warp Upright(Size stored, int orientation);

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
