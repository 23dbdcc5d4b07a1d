#include "ops/loaders/exact/lanczos.h"

#include <cmath>
#include <numeric>
#include <vector>

#include "ops/common/simd.h"
#include "ops/loaders/exact/nearest.h"

namespace tfpicpac::exact {
namespace {

// The engine's 14 bits are too few here: rounded between the passes, results can be two levels from Pillow's.
constexpr int kBits = 22;

double Sinc(double x) { return x == 0 ? 1 : std::sin(x * M_PI) / (x * M_PI); }

// Writes the weights of output `i`, and returns the first input that they are for.
int Weigh(int i, int from, int to, std::vector<int32_t>& weights) {
  const double step = double(from) / to, stretch = std::max(step, 1.0), centre = (i + 0.5) * step;
  const int first = std::max(static_cast<int>(centre - 3 * stretch + 0.5), 0);
  std::vector<double> real(std::min(static_cast<int>(centre + 3 * stretch + 0.5), from) - first);
  for (size_t t = 0; t < real.size(); ++t) {
    const double x = (first + t - centre + 0.5) / stretch;
    real[t] = std::abs(x) < 3 ? Sinc(x) * Sinc(x / 3) : 0;
  }
  const double total = std::accumulate(real.begin(), real.end(), 0.0);
  weights.clear();
  for (const double weight : real) weights.push_back(std::lround(weight / total * (1 << kBits)));
  return first;
}

void ResizeDown(const Pixels& from, const Pixels& to, Arena& arena) {
  const size_t count = size_t(to.width) * to.channels;
  int32_t* sums = arena.Allocate<int32_t>(count);
  std::vector<int32_t> weights;
  for (int y = 0; y < to.height; ++y) {
    const int first = Weigh(y, from.height, to.height, weights);
    Vectorized([=, weight = weights.data(), taps = int(weights.size()), out = to.Row(y)] {
      std::fill_n(sums, count, 1 << (kBits - 1));
      for (int t = 0; t < taps; ++t) {
        const uint8_t* __restrict row = from.Row(first + t);
        const int32_t w = weight[t];
        for (size_t i = 0; i < count; ++i) sums[i] += row[i] * w;
      }
      for (size_t i = 0; i < count; ++i) out[i] = std::clamp(sums[i] >> kBits, 0, 255);
    });
  }
}

}  // namespace

void ResizeLanczos(const Pixels& from, const Pixels& to, Arena& arena) {
  // The horizontal pass runs down a transposed copy, which vectorises.
  const auto transposed = [&](const Pixels& pixels) {
    const Rect turned{0, 0, pixels.height, pixels.width};
    return WarpNearest({pixels}, Matrix::Affine(0, 1, 0, 1, 0, 0), turned, arena).pixels;
  };
  const Pixels between = Pixels::Allocate(arena, from.height, to.width, from.channels, Depth::kU8);
  ResizeDown(transposed(from), between, arena);
  ResizeDown(transposed(between), to, arena);
}

template <typename T>
bool ToLevels(const T* values, size_t count, bool rounding, uint8_t* levels) {
  int32_t any_outside = 0;
  Vectorized([=, &any_outside, half = T(rounding ? 0.5 : 0)] {
    int32_t outside = 0;
#pragma GCC ivdep
    for (size_t i = 0; i < count; ++i) {
      const bool inside = std::abs(values[i]) <= 1;
      outside |= !inside;
      levels[i] = static_cast<int32_t>(((inside ? values[i] : 0) + 1) * T(127.5) + half);
    }
    any_outside = outside;
  });
  return !any_outside;
}

template bool ToLevels(const float*, size_t, bool, uint8_t*);
template bool ToLevels(const double*, size_t, bool, uint8_t*);

}  // namespace tfpicpac::exact
