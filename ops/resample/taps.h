// The weights with which one axis is resampled.
#pragma once

#include <cstdint>

#include "ops/common/arena.h"
#include "ops/geometry/warp.h"

namespace tfpicpac {

// Output i is centred on `origin + step * (i + 0.5)`, in input samples. A negative step mirrors.
struct Axis {
  double origin = 0, step = 1;
  int count = 0;         // outputs
  double footprint = 1;  // how far the filter is stretched; at least 1
  // The samples [low, high) may be read. The weights that remain are scaled to add up to 1.
  int low = 0, high = 0;

  // The same outputs on a grid of samples `size` times as large, of which [first, last) are at hand, counted
  // from `first`.
  Axis OnGrid(int size, int first, int last) const;
  // How far from an output's centre its filter reaches.
  double Radius(Interpolation interpolation) const;
  // Whether outputs are input samples, unchanged.
  bool Copies() const;
  bool operator==(const Axis& other) const;
};

// Output i is the sum over t < taps of weight(t, i) * input[start[i] + t]. The arrays are padded to `stride`,
// a multiple of 8, by repeating the last output.
struct Taps {
  static constexpr int kBits = 14;  // of a fixed-point weight's fraction

  Taps(const Axis& axis, Interpolation interpolation, Arena& arena);

  float weight(int t, int i) const { return weights[size_t(t) * stride + i]; }

  // Weights 2p and 2p + 1 of output i in fixed point, as the halves of element p * stride + i. An output's
  // weights add up to exactly 1, so a flat image stays flat.
  const int32_t* FixedPairs(Arena& arena) const;

  int count, stride, taps;
  int32_t* start;
  float* weights;
};

}  // namespace tfpicpac
