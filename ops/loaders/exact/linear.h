// Bilinear resizing without antialiasing, on pixel centres.
#pragma once

#include <vector>

#include "ops/loaders/exact/patch.h"

namespace tfpicpac::exact {

enum class Linear {
  kOpenCv,       // cv2.resize with INTER_LINEAR, to the bit
  kScikitImage,  // skimage.transform.resize cast to uint8, within one level: mirrored border, truncated
};

// Computes only the `part` of the resized image that is asked for, which is not empty.
class LinearResize {
 public:
  LinearResize(Linear recipe, Size from, Size to, Rect part);

  // The input pixels that Run reads.
  Rect needed() const { return {x_.low, y_.low, x_.high, y_.high}; }

  Patch Run(const Patch& input, Arena& arena) const;

 private:
  // Output i blends inputs first[i] and first[i] + 1. A weight of 0 stands for one outside the image.
  struct Taps {
    Taps(Linear recipe, bool vertical, int from, int to, int begin, int end);

    std::vector<int32_t> first;
    std::vector<int16_t> weights;  // in pairs that add up to 2048
    int low, high;
  };

  Linear recipe_;
  Rect part_;
  Taps x_, y_;
};

// PyTorch's bilinear interpolate, of one plane of float32.
void ResizeScores(const Pixels& from, const Pixels& to, bool align_corners);

}  // namespace tfpicpac::exact
