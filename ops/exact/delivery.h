// From a finished grey or RGB image to the three channels that a loader delivers.
#pragma once

#include <array>

#include "ops/common/dtype.h"
#include "ops/common/spec.h"
#include "ops/exact/patch.h"

namespace tfpicpac::exact {

// Grey or RGB as RGB, in rows without gaps.
Patch CopyAsColour(const Patch& image, Arena& arena);

class Delivery {
 public:
  // Options: dtype (uint8 or float32), bgr and, for float32, channels_first and both of mean and std.
  explicit Delivery(const Spec& spec);

  DType type() const { return type_; }
  bool channels_first() const { return channels_first_; }

  // Fills an image of `size`, with `image` at its top left. The rest is black, or 0 if channels are first.
  void Write(const Pixels& image, Size size, void* to, Arena& arena) const;

 private:
  void WriteInterleaved(const Pixels& image, Size size, uint8_t* to, Arena& arena) const;
  void WritePlanes(const Pixels& image, Size size, float* to) const;

  DType type_;
  bool bgr_, channels_first_, normalizes_;
  std::array<std::array<float, 256>, 3> values_;  // of each level, in each delivered channel
};

}  // namespace tfpicpac::exact
