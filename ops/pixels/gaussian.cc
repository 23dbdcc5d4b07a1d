// The Gaussian blur: down the columns, then along the rows.
#include <cmath>
#include <numeric>

#include "ops/common/simd.h"
#include "ops/pixels/bordered.h"
#include "ops/pixels/filters.h"

namespace tfpicpac {
namespace {

// Bytes are blurred in 16 bits, with this many below the point. Up to this radius, the roundings of all the
// taps add up to about a quarter of a level at worst.
constexpr int kFractionBits = 6, kLargestFixedRadius = 16;

float Weigh(float value, float weight) { return value * weight; }

// The weight has 15 bits below the point. Compilers know this expression as one instruction.
int16_t Weigh(int16_t value, int16_t weight) { return ((value * weight >> 14) + 1) >> 1; }

// out = start * weight, plus the runs taps[-i] and taps[i] by kernel[i], for `kPairs` values of i from
// `first`.
template <int kPairs, typename T>
void AddPairs(const T* start, T weight, const T* const* taps, const T* kernel, int first, int count, T* out) {
  const T *before[kPairs], *after[kPairs];
  T weights[kPairs];
  for (int i = 0; i < kPairs; ++i) {
    before[i] = taps[-first - i], after[i] = taps[first + i], weights[i] = kernel[first + i];
  }
#pragma GCC ivdep
  for (int x = 0; x < count; ++x) {
    T sum = Weigh(start[x], weight);
    for (int i = 0; i < kPairs; ++i) sum += Weigh(T(before[i][x] + after[i][x]), weights[i]);
    out[x] = sum;
  }
}

// Weighs the runs from taps[-radius] to taps[radius] by a symmetric kernel, up to three pairs in a pass.
template <typename T>
void Convolve(const T* const* taps, const T* kernel, int radius, int count, T* out) {
  for (int i = 1; i <= radius; i += 3) {
    const T* start = i == 1 ? taps[0] : out;
    const T weight = kernel[i == 1 ? 0 : radius + 1];
    if (i == radius) {
      AddPairs<1>(start, weight, taps, kernel, i, count, out);
    } else if (i + 1 == radius) {
      AddPairs<2>(start, weight, taps, kernel, i, count, out);
    } else {
      AddPairs<3>(start, weight, taps, kernel, i, count, out);
    }
  }
}

void Lift(const Pixels& plane, int y, float* values) { LoadRow(plane, y, values); }
void Lower(const float* values, const Pixels& plane, int y) { StoreRow(values, plane, y); }

void Lift(const Pixels& plane, int y, int16_t* __restrict values) {
  const uint8_t* row = plane.Row(y);
  for (int x = 0, count = WholeVectors(plane.width); x < count; ++x) values[x] = row[x] << kFractionBits;
}

void Lower(const int16_t* values, const Pixels& plane, int y) {
  uint8_t* __restrict row = plane.Row(y);
  for (int x = 0, count = WholeVectors(plane.width); x < count; ++x) {
    row[x] = int16_t(values[x] + (1 << (kFractionBits - 1))) >> kFractionBits;
  }
}

// `kernel` is the centre, one side, and then the weight that leaves a value as it is.
template <typename T>
void BlurPlanes(Canvas& canvas, const std::vector<T>& kernel) {
  Arena& arena = canvas.arena();
  const int radius = kernel.size() - 2, side = 2 * radius + 1;
  const int width = canvas.size().width, height = canvas.size().height, count = WholeVectors(width);
  T* const lifted = arena.Allocate<T>(size_t(count) * height);
  T* const line = arena.Allocate<T>(count + 2 * size_t(WholeVectors(radius))) + WholeVectors(radius);
  T* const out = arena.Allocate<T>(count);
  std::fill_n(line + count, radius, T{});
  const T** const rows = arena.Allocate<const T*>(height + 2 * size_t(radius)) + radius;
  for (int y = -radius; y < height + radius; ++y) {
    rows[y] = lifted + size_t(count) * BorderedIndex(y, height, Border::kReflect);
  }
  const T** const across = arena.Allocate<const T*>(side) + radius;
  int* const mirrored =
      arena.Allocate<int>(side) + radius;  // the columns that stand for those beyond each edge
  for (int i = -radius; i <= radius; ++i) {
    across[i] = line + i;
    mirrored[i] = BorderedIndex(i < 0 ? i : width - 1 + i, width, Border::kReflect);
  }
  for (int c = 0; c < canvas.tone.colours; ++c) {
    WidelyVectorized([=, plane = canvas.Settle()[c], weights = kernel.data()] {
      for (int y = 0; y < height; ++y) {
        T* const row = lifted + size_t(count) * y;
        Lift(plane, y, row);
        std::fill(row + width, row + count, T{});
      }
      for (int y = 0; y < height; ++y) {
        Convolve(rows + y, weights, radius, count, line);
        for (int i = 1; i <= radius; ++i) {
          line[-i] = line[mirrored[-i]];
          line[width - 1 + i] = line[mirrored[i]];
        }
        Convolve(across, weights, radius, count, out);
        Lower(out, plane, y);
      }
    });
  }
}

}  // namespace

void GaussianBlur(Canvas& canvas, float sigma, int radius) {
  if (!(sigma > 0)) return;
  if (radius == 0) radius = static_cast<int>(std::ceil(3 * sigma));
  std::vector<float> kernel(radius + 1);
  for (int i = 0; i <= radius; ++i) kernel[i] = std::exp(-0.5 * i * i / (double(sigma) * sigma));
  const float total = 2 * std::accumulate(kernel.begin(), kernel.end(), 0.f) - kernel[0];
  for (float& weight : kernel) weight /= total;
  kernel.push_back(1);
  if (canvas.Settle()[0].depth != Depth::kU8 || radius > kLargestFixedRadius)
    return BlurPlanes(canvas, kernel);

  // The centre takes what rounding leaves, so that a flat image stays as it is.
  std::vector<int16_t> fixed(kernel.size(), INT16_MAX);
  int rest = 1 << 15;
  for (int i = 1; i <= radius; ++i) rest -= 2 * (fixed[i] = std::lround(kernel[i] * (1 << 15)));
  fixed[0] = std::min(rest, INT16_MAX);
  BlurPlanes(canvas, fixed);
}

}  // namespace tfpicpac
