// Bilinear sampling of up to four 8-bit planes at once. They are first interleaved, so that two plain loads
// fetch all that an output pixel needs. That is four times as fast as gathering from each plane.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ops/resample/planes.h"

namespace tfpicpac {

class PackedBlender {
 public:
  static constexpr int kBits = 7;  // of a position's fraction; a weight then fits a byte
  static constexpr size_t kMostPlanes = 4;

  // Positions must be exact in a float, and offsets fit 31 bits.
  static bool Takes(const Planes& planes) {
    return planes.size() <= kMostPlanes && planes[0].depth == Depth::kU8 &&
           std::max(planes[0].width, planes[0].height) <= 1 << 14;
  }

  // `count` is the number of outputs in a row, padded to a multiple of 8.
  PackedBlender(const Planes& planes, int count, Arena& arena);

  // Makes row `y` of `to`, which is uint8 or float32. Positions run from 0 to the last sample.
  void Blend(const float* xs, const float* ys, const Planes& to, int y) const;

  struct Buffers {
    int count, stride;
    uint32_t *packed, *offsets, *weights;
    uint8_t* unused;  // where the planes that are not there go
  };

 private:
  Buffers buffers_;
};

}  // namespace tfpicpac
