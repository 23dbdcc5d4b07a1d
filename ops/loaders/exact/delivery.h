// From a finished grey or RGB image to the three channels that a loader delivers.
#pragma once

#include <array>

#include "ops/common/dtype.h"
#include "ops/common/spec.h"
#include "ops/loaders/exact/patch.h"

namespace tfpicpac::exact {

// Grey or RGB as RGB, in rows without gaps.
Patch CopyAsColour(const Patch& image, Arena& arena);

class Delivery {
 public:
  // Options: dtype (uint8 or float32), and bgr. For float32 also channels_first, and either mean with std or,
  // if channels are last, signed, which gives values from -1 to 1.
  explicit Delivery(const Spec& spec);

  DType type() const { return type_; }
  bool channels_first() const { return channels_first_; }

  // Fills an image of `size`, with `image` at its top left. The rest is black, or 0 if channels are first.
  void Write(const Pixels& image, Size size, void* to, Arena& arena) const;

 private:
  void WriteInterleaved(const Pixels& image, Size size, uint8_t* to, Arena& arena) const;
  void WritePlanes(const Pixels& image, Size size, float* to, Arena& arena) const;

  DType type_;
  bool bgr_, channels_first_, signed_, normalizes_;
  // mmcv's arithmetic: a difference in float32, and then a product in float64.
  std::array<float, 3> means_{};
  std::array<double, 3> factors_{1, 1, 1};
};

}  // namespace tfpicpac::exact
