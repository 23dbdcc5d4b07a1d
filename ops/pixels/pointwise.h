// Queues plain per-pixel formulas on a canvas, as loops that the compiler vectorises.
#pragma once

#include <algorithm>
#include <limits>

#include "ops/common/simd.h"
#include "ops/pixels/canvas.h"

namespace tfpicpac {

// ITU-R BT.601, as in JPEG, Pillow and OpenCV.
inline float Luma(float r, float g, float b) { return 0.299f * r + 0.587f * g + 0.114f * b; }

// Keeps a value in its tone's range, if that has one. NaN stays NaN.
struct Limit {
  static constexpr float kInfinity = std::numeric_limits<float>::infinity();
  float low, high;

  explicit Limit(const Tone& tone)
      : low(tone.bounded ? 0 : -kInfinity), high(tone.bounded ? tone.white : kInfinity) {}
  float operator()(float value) const { return std::min(std::max(value, low), high); }
};

// value = formula(value), in the channels [first, last).
template <typename Formula>
void MapValues(Canvas& canvas, int first, int last, Formula formula) {
  canvas.Then([=](const Row& row) {
    WidelyVectorized([formula, values = row[first], count = (last - first) * row.spacing] {
#pragma GCC unroll 4
      for (size_t i = 0; i < count; ++i) values[i] = formula(values[i]);
    });
  });
}

// formula(a, b, c) changes the values of three rows in place.
template <typename Formula>
void MapPixels(float* first, float* second, float* third, int count, Formula formula) {
  WidelyVectorized([=] {
#pragma GCC ivdep
    for (int x = 0; x < count; ++x) {
      float a = first[x], b = second[x], c = third[x];
      formula(a, b, c);
      first[x] = a, second[x] = b, third[x] = c;
    }
  });
}

// The same for the first three channels.
template <typename Formula>
void MapColours(Canvas& canvas, Formula formula) {
  canvas.Then([=](const Row& row) { MapPixels(row[0], row[1], row[2], row.padded, formula); });
}

// Channel c's entry in a list that has none (then 0), one for all channels, or one for each.
float ForChannel(const std::vector<float>& values, int c);

// Throws unless `values` is such a list. `what` names it.
void CheckPerChannel(const std::vector<float>& values, int channels, const char* what);

}  // namespace tfpicpac
