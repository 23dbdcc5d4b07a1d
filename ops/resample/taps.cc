#include "ops/resample/taps.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "ops/common/simd.h"

namespace tfpicpac {
namespace {

// Keys's cubic with a = -0.5, as in Pillow and tf.image.resize.
float Cubic(float x) {
  const float near = (1.5f * x - 2.5f) * x * x + 1, far = ((-0.5f * x + 2.5f) * x - 4) * x + 2;
  return x < 1 ? near : x < 2 ? far : 0;
}

float Lanczos3(float x) {
  const float angle = x * float(M_PI);
  return x < 1e-4f ? 1 : x < 3 ? 3 * std::sin(angle) * std::sin(angle / 3) / (angle * angle) : 0;
}

// `offset[i]` is the distance from output i's centre to that of its first sample.
template <typename Filter>
void Weigh(const Taps& taps, const float* offset, float* sum, Filter filter) {
  Vectorized([=, weights = taps.weights, n = taps.stride, count = taps.taps] {
    std::fill_n(sum, n, 0.f);
    for (int t = 0; t < count; ++t) {
      float* __restrict row = weights + size_t(t) * n;
      for (int i = 0; i < n; ++i) sum[i] += row[i] = filter(std::abs(offset[i] + t));
    }
    for (int t = 0; t < count; ++t) {
      float* __restrict row = weights + size_t(t) * n;
      for (int i = 0; i < n; ++i) row[i] /= sum[i];
    }
  });
}

}  // namespace

Axis Axis::OnGrid(int size, int first, int last) const {
  const int begin = std::clamp(low / size, first, last - 1);
  const int end = std::clamp((high + size - 1) / size, begin + 1, last);
  return {origin / size - first,           step / size,   count,
          std::max(footprint / size, 1.0), begin - first, end - first};
}

bool Axis::Copies() const { return std::abs(step) == 1 && origin == std::floor(origin) && footprint == 1; }

double Axis::Radius(Interpolation interpolation) const {
  if (Copies()) return 0.5;
  switch (interpolation) {
    case Interpolation::kNearest:
      return 0.5;
    case Interpolation::kBicubic:
      return 2 * footprint;
    case Interpolation::kLanczos3:
      return 3 * footprint;
    case Interpolation::kArea:
      return (footprint + 1) / 2;
    default:
      return footprint;
  }
}

bool Axis::operator==(const Axis& o) const {
  return std::tie(origin, step, count, footprint, low, high) ==
         std::tie(o.origin, o.step, o.count, o.footprint, o.low, o.high);
}

Taps::Taps(const Axis& axis, Interpolation interpolation, Arena& arena)
    : count(axis.count), stride((count + 7) / 8 * 8) {
  const double radius = axis.Radius(interpolation);
  taps = static_cast<int>(std::min<double>(std::ceil(2 * radius - 1e-9), axis.high - axis.low));
  start = arena.Allocate<int32_t>(stride);
  weights = arena.Allocate<float>(size_t(taps) * stride);
  float* offset = arena.Allocate<float>(2 * size_t(stride));
  Vectorized([=, start = start, n = stride, last = count - 1, latest = axis.high - taps] {
    for (int i = 0; i < n; ++i) {
      const double centre = axis.origin + axis.step * (std::min(i, last) + 0.5);
      const double inside = std::min<double>(std::max<double>(centre, axis.low), axis.high);
      // The small term sends a centre on the line between two samples to the same side whatever its rounding.
      const double first = std::max<double>(inside - radius + (0.5 + 1e-9), axis.low);
      start[i] = std::min(static_cast<int32_t>(first), latest);
      offset[i] = static_cast<float>(start[i] + 0.5 - inside);
    }
  });
  float* sum = offset + stride;
  const float scale = static_cast<float>(1 / axis.footprint), reach = static_cast<float>(radius);
  if (taps == 1) {
    std::fill_n(weights, stride, 1.f);
  } else if (interpolation == Interpolation::kBicubic) {
    Weigh(*this, offset, sum, [=](float d) { return Cubic(d * scale); });
  } else if (interpolation == Interpolation::kLanczos3) {
    Weigh(*this, offset, sum, [=](float d) { return Lanczos3(d * scale); });
  } else if (interpolation == Interpolation::kArea) {
    Weigh(*this, offset, sum, [=](float d) { return std::min(std::max(reach - d, 0.f), 1.f); });
  } else {
    Weigh(*this, offset, sum, [=](float d) { return std::max(1 - d * scale, 0.f); });
  }
}

const int32_t* Taps::FixedPairs(Arena& arena) const {
  const int pair_count = (taps + 1) / 2;
  int32_t* pairs = arena.Allocate<int32_t>(size_t(pair_count) * stride);
  float* sum = arena.Allocate<float>(stride);
  int32_t* given = arena.Allocate<int32_t>(stride);
  // Rounding the running sum, and not each weight, keeps the errors from adding up.
  Vectorized([=, weights = weights, n = stride, count = taps] {
    std::fill_n(sum, n, 0.f);
    std::fill_n(given, n, 0);
    std::fill_n(pairs, size_t(pair_count) * n, 0);
    for (int t = 0; t < count; ++t) {
      const float* __restrict row = weights + size_t(t) * n;
      int32_t* __restrict pair = pairs + size_t(t / 2) * n;
      const int shift = t % 2 * 16;
      const bool last = t == count - 1;
      for (int i = 0; i < n; ++i) {
        sum[i] += row[i];
        const int32_t rounded = static_cast<int32_t>(sum[i] * (1 << kBits) + 65536.5f) - 65536;
        const int32_t total = last ? 1 << kBits : rounded;
        pair[i] |= static_cast<int32_t>(static_cast<uint32_t>((total - given[i]) & 0xFFFF) << shift);
        given[i] = total;
      }
    }
  });
  return pairs;
}

}  // namespace tfpicpac
