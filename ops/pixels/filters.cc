#include "ops/pixels/filters.h"

#include <cmath>
#include <numeric>

#include "ops/pixels/bordered.h"
#include "ops/pixels/pointwise.h"

namespace tfpicpac {
namespace {

int Reflect(int i, int count) { return BorderedIndex(i, count, Border::kReflect); }

// Replaces each colour plane by what `filter(floats, y, out)` makes of its rows. All run to WholeVectors.
template <typename Filter>
void FilterPlanes(Canvas& canvas, Filter filter) {
  Planes planes = canvas.Settle();
  const Pixels floats = AllocatePlane(canvas.arena(), canvas.size(), Depth::kF32);
  const int count = WholeVectors(floats.width);
  float* out = canvas.arena().Allocate<float>(count);
  for (int c = 0; c < canvas.tone.colours; ++c) {
    for (int y = 0; y < floats.height; ++y) {
      LoadRow(planes[c], y, floats.Row<float>(y));
      std::fill(floats.Row<float>(y) + floats.width, floats.Row<float>(y) + count, 0.f);
    }
    planes[c] = AllocatePlane(canvas.arena(), canvas.size(), planes[c].depth);
    for (int y = 0; y < floats.height; ++y) {
      Vectorized([=] { filter(floats, y, out); });
      StoreRow(out, planes[c], y);
    }
  }
  canvas.Replace(std::move(planes));
}

// out = start * weight, plus the runs taps[-i] and taps[i] by kernel[i], for `kPairs` values of i from
// `first`.
template <int kPairs>
void AddPairs(const float* start, float weight, const float* const* taps, const float* kernel, int first,
              int count, float* out) {
  const float *before[kPairs], *after[kPairs];
  float weights[kPairs];
  for (int i = 0; i < kPairs; ++i) {
    before[i] = taps[-first - i], after[i] = taps[first + i], weights[i] = kernel[first + i];
  }
#pragma GCC ivdep
  for (int x = 0; x < count; ++x) {
    float sum = start[x] * weight;
    for (int i = 0; i < kPairs; ++i) sum += (before[i][x] + after[i][x]) * weights[i];
    out[x] = sum;
  }
}

// Weighs the runs from taps[-radius] to taps[radius] by a symmetric kernel, up to three pairs in a pass.
void Convolve(const float* const* taps, const float* kernel, int radius, int count, float* out) {
  for (int i = 1; i <= radius; i += 3) {
    const float* start = i == 1 ? taps[0] : out;
    const float weight = i == 1 ? kernel[0] : 1;
    if (i == radius) {
      AddPairs<1>(start, weight, taps, kernel, i, count, out);
    } else if (i + 1 == radius) {
      AddPairs<2>(start, weight, taps, kernel, i, count, out);
    } else {
      AddPairs<3>(start, weight, taps, kernel, i, count, out);
    }
  }
}

template <typename T, typename Sum>
void AddRun(const T* __restrict values, int count, Sum* __restrict sums) {
  for (int x = 0; x < count; ++x) sums[x] += values[x];
}

// Stores each sum over the number of its `terms`. Bytes are rounded.
template <typename T, typename Sum>
void StoreMeans(const Sum* __restrict sums, int count, int terms, T* __restrict out) {
  const float share = 1.f / terms;
  for (int x = 0; x < count; ++x) {
    if constexpr (std::is_integral_v<T>) {
      out[x] = static_cast<int>(static_cast<int>(sums[x]) * share + 0.5f);
    } else {
      out[x] = sums[x] / terms;
    }
  }
}

// Returns the sum of each run of `side` values, in `first` or `second`. Each pass doubles the runs' length,
// and adds one more value where `side` has that bit. All three have `side` more values than `count`.
template <typename Sum>
const Sum* SumRuns(const Sum* values, int count, int side, Sum* first, Sum* second) {
  const Sum* sums = values;
  for (int bit = std::ilogb(side) - 1; bit >= 0; --bit) {
    const int length = side >> (bit + 1), needed = WholeVectors(count + side - (side >> bit));
    Sum* __restrict longer = sums == first ? second : first;
    if (side >> bit & 1) {
#pragma GCC ivdep
      for (int x = 0; x < needed; ++x) longer[x] = sums[x] + sums[x + length] + values[x + 2 * length];
    } else {
#pragma GCC ivdep
      for (int x = 0; x < needed; ++x) longer[x] = sums[x] + sums[x + length];
    }
    sums = longer;
  }
  return sums;
}

template <typename T, typename Sum>
void BoxBlurPlane(const Pixels& from, const Pixels& to, int side, Arena& arena) {
  const int radius = side / 2, count = WholeVectors(to.width), span = WholeVectors(to.width + 2 * radius);
  const size_t room = count + 2 * WholeVectors(side);
  Sum* const columns = arena.Allocate<Sum>(3 * room);
  std::fill_n(columns, 3 * room, Sum{});
  Vectorized([=] {
    const auto row = [=](int y) { return from.Row<T>(y) - radius; };
    for (int y = 0; y < to.height; ++y) {
      // A running sum of floats would keep a NaN, or the rounding error of a large value, for ever.
      if (y == 0 || std::is_floating_point_v<T>) {
        std::fill_n(columns, span, Sum{});
        for (int i = -radius; i <= radius; ++i) AddRun(row(y + i), span, columns);
      } else {
        const T *entering = row(y + radius), *leaving = row(y - radius - 1);
#pragma GCC ivdep
        for (int x = 0; x < span; ++x) columns[x] += entering[x] - leaving[x];
      }
      StoreMeans(SumRuns(columns, count, side, columns + room, columns + 2 * room), count, side * side,
                 to.Row<T>(y));
    }
  });
}

}  // namespace

void GaussianBlur(Canvas& canvas, float sigma, int radius) {
  if (!(sigma > 0)) return;
  if (radius == 0) radius = static_cast<int>(std::ceil(3 * sigma));
  Arena& arena = canvas.arena();
  const int width = canvas.size().width, count = WholeVectors(width), side = 2 * radius + 1;
  float* kernel = arena.Allocate<float>(radius + 1);  // the centre and one side
  for (int i = 0; i <= radius; ++i) kernel[i] = std::exp(-0.5 * i * i / (double(sigma) * sigma));
  const float total = 2 * std::accumulate(kernel, kernel + radius + 1, 0.f) - kernel[0];
  for (int i = 0; i <= radius; ++i) kernel[i] /= total;

  float* line = arena.Allocate<float>(count + 2 * size_t(WholeVectors(radius))) + WholeVectors(radius);
  std::fill_n(line + count, radius, 0.f);
  const float** down = arena.Allocate<const float*>(side) + radius;
  const float** across = arena.Allocate<const float*>(side) + radius;
  int* mirrored = arena.Allocate<int>(side) + radius;  // the columns that stand for those beyond each edge
  for (int i = -radius; i <= radius; ++i) {
    across[i] = line + i;
    mirrored[i] = Reflect(i < 0 ? i : width - 1 + i, width);
  }
  FilterPlanes(canvas, [=](const Pixels& plane, int y, float* out) {
    for (int i = -radius; i <= radius; ++i) down[i] = plane.Row<float>(Reflect(y + i, plane.height));
    Convolve(down, kernel, radius, count, line);
    for (int i = 1; i <= radius; ++i) {
      line[-i] = line[mirrored[-i]];
      line[width - 1 + i] = line[mirrored[i]];
    }
    Convolve(across, kernel, radius, count, out);
  });
}

void BoxBlur(Canvas& canvas, int side) {
  if (side == 1) return;
  FilterWithMargin(canvas, side / 2, Border::kReflect, [&](const Pixels& from, const Pixels& to, auto zero) {
    if constexpr (std::is_floating_point_v<decltype(zero)>) {
      BoxBlurPlane<float, float>(from, to, side, canvas.arena());
    } else if (side * side * 255 <= UINT16_MAX) {
      BoxBlurPlane<uint8_t, uint16_t>(from, to, side, canvas.arena());
    } else {
      BoxBlurPlane<uint8_t, int32_t>(from, to, side, canvas.arena());
    }
  });
}

void AverageAt(Canvas& canvas, const std::vector<Offset>& offsets) {
  int margin = 0;
  for (const Offset offset : offsets) margin = std::max({margin, std::abs(offset.x), std::abs(offset.y)});
  if (margin == 0) return;
  FilterWithMargin(canvas, margin, Border::kReflect, [&](const Pixels& from, const Pixels& to, auto zero) {
    using T = decltype(zero);
    using Sum = std::conditional_t<std::is_integral_v<T>, uint16_t, float>;
    const int count = WholeVectors(to.width);
    Vectorized([=, &offsets, sums = canvas.arena().Allocate<Sum>(count)] {
      for (int y = 0; y < to.height; ++y) {
        std::fill_n(sums, count, Sum{});
        for (const Offset offset : offsets) AddRun(from.Row<T>(y + offset.y) + offset.x, count, sums);
        StoreMeans(sums, count, offsets.size(), to.Row<T>(y));
      }
    });
  });
}

void AdjustSharpness(Canvas& canvas, float factor) {
  FilterPlanes(canvas, [=, limit = Limit(canvas.tone)](const Pixels& plane, int y, float* __restrict out) {
    const float* row = plane.Row<float>(y);
    std::copy_n(row, plane.width, out);
    if (y == 0 || y == plane.height - 1) return;
    const float *above = plane.Row<float>(y - 1), *below = plane.Row<float>(y + 1);
    for (int x = 1; x < plane.width - 1; ++x) {
      const auto column = [=](int i) { return above[i] + row[i] + below[i]; };
      const float smooth = (column(x - 1) + column(x) + column(x + 1) + 4 * row[x]) * (1.f / 13);
      out[x] = limit(smooth + (row[x] - smooth) * factor);
    }
  });
}

}  // namespace tfpicpac
