// One geometric step, with its random choices already made.
#pragma once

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
  std::vector<float> fill;  // none for 0, one for every channel, or one for each
};

struct Warp {
  Matrix matrix;  // input to output
  Size size;      // of the output
  const Sampling* sampling;
};

// The warp that turns an image stored with an EXIF orientation (1-8) upright.
Warp Upright(Size stored, int orientation);

}  // namespace tfpicpac
