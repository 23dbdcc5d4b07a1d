#include "ops/pixels/paint.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ops/common/random.h"
#include "ops/common/simd.h"
#include "ops/pixels/pointwise.h"

namespace tfpicpac {
namespace {

// Noise is drawn from this many equally likely values, which reach 3.7 deviations.
constexpr int kNoiseBits = 12, kNoiseValues = 1 << kNoiseBits;

const float* NormalQuantiles() {
  static const auto table = [] {
    std::array<float, kNoiseValues> quantiles;
    double z = 0;
    for (int i = kNoiseValues / 2; i < kNoiseValues; ++i) {
      for (int newton = 0; newton < 6; ++newton) {
        z -= (std::erfc(-z / M_SQRT2) / 2 - (i + 0.5) / kNoiseValues) /
             (std::exp(-z * z / 2) / std::sqrt(2 * M_PI));
      }
      quantiles[i] = z;
      quantiles[kNoiseValues - 1 - i] = -z;
    }
    return quantiles;
  }();
  return table.data();
}

// Calls `use(value, draw)` along one channel's row, with draws below kNoiseValues that depend only on the
// place.
template <typename Use>
void WithNoise(const Row& row, int channel, int begin, int end, uint64_t key, Use use) {
  Vectorized([=, values = row[channel], row_key = Derive(Derive(key, channel), row.y)] {
#pragma GCC ivdep
    for (int x = begin; x < end; ++x) {
      // A 32-bit hash, since AVX2 cannot multiply 64-bit lanes. The constants are those of MurmurHash3's
      // finaliser.
      uint32_t h = uint32_t(row_key) + uint32_t(x) * 0x9E3779B9u;
      h = ((h ^ h >> 16) ^ uint32_t(row_key >> 32)) * 0x85EBCA6Bu;
      h = (h ^ h >> 13) * 0xC2B2AE35u;
      values[x] = use(values[x], static_cast<int>(h >> (32 - kNoiseBits)));
    }
  });
}

}  // namespace

void FillRect(Canvas& canvas, Rect rect, const std::vector<float>& fill) {
  CheckPerChannel(fill, canvas.channels(), "fill");
  canvas.Then([rect, &fill, channels = canvas.channels()](const Row& row) {
    if (row.y < rect.y0 || row.y >= rect.y1) return;
    for (int c = 0; c < channels; ++c) std::fill(row[c] + rect.x0, row[c] + rect.x1, ForChannel(fill, c));
  });
}

void FillRectWithNoise(Canvas& canvas, Rect rect, uint64_t key) {
  canvas.Then([=, tone = canvas.tone, normal = NormalQuantiles()](const Row& row) {
    if (row.y < rect.y0 || row.y >= rect.y1) return;
    for (int c = 0; c < tone.colours; ++c) {
      WithNoise(row, c, rect.x0, rect.x1, key, [=](float, int draw) {
        return tone.normalized ? normal[draw] : draw * (tone.white / (kNoiseValues - 1));
      });
    }
  });
}

void AddGaussianNoise(Canvas& canvas, float deviation, uint64_t key) {
  canvas.Then([=, tone = canvas.tone, normal = NormalQuantiles()](const Row& row) {
    for (int c = 0; c < tone.colours; ++c) {
      WithNoise(row, c, 0, row.padded, key, [=, limit = Limit(tone)](float value, int draw) {
        return limit(value + deviation * normal[draw]);
      });
    }
  });
}

}  // namespace tfpicpac
