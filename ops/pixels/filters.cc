#include "ops/pixels/filters.h"

#include <cmath>

#include "ops/pixels/bordered.h"
#include "ops/pixels/pointwise.h"

namespace tfpicpac {
namespace {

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
