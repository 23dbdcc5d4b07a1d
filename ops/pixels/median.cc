// The median filter: by sorting networks in small windows, and by histograms or selection in larger ones.
#include <array>
#include <utility>

#include "ops/common/simd.h"
#include "ops/pixels/bordered.h"
#include "ops/pixels/filters.h"

namespace tfpicpac {
namespace {

// Batcher's merge exchange (Knuth, The Art of Computer Programming, 5.2.2): a fixed list of pairs, which
// sorts `kCount` values if each pair is put in order.
template <int kCount>
struct SortingNetwork {
  int low[kCount * kCount] = {}, high[kCount * kCount] = {}, size = 0;

  constexpr SortingNetwork() {
    int top = 1;
    while (2 * top < kCount) top *= 2;
    for (int bit = top; bit > 0; bit /= 2) {
      AddPairs(bit, 0, bit);
      for (int span = top; span > bit; span /= 2) AddPairs(bit, bit, span - bit);
    }
  }

  constexpr void AddPairs(int bit, int wanted, int distance) {
    for (int i = 0; i + distance < kCount; ++i) {
      if ((i & bit) != wanted) continue;
      low[size] = i;
      high[size++] = i + distance;
    }
  }
};

template <int kCount>
constexpr SortingNetwork<kCount> kNetwork;

template <typename T>
[[gnu::always_inline]] inline void PutInOrder(T& low, T& high) {
  const T a = low, b = high;
  low = a < b ? a : b;
  high = a < b ? b : a;
}

template <typename T, int kCount, int... kPair>
[[gnu::always_inline]] inline void SortPairs(T (&values)[kCount], std::integer_sequence<int, kPair...>) {
  (PutInOrder(values[kNetwork<kCount>.low[kPair]], values[kNetwork<kCount>.high[kPair]]), ...);
}

// It has no branches, so a loop around it is vectorised, and the compiler drops what no result depends on.
template <typename T, int kCount>
[[gnu::always_inline]] inline void SortByNetwork(T (&values)[kCount]) {
  SortPairs(values, std::make_integer_sequence<int, kNetwork<kCount>.size>());
}

// In a square whose rows and columns are sorted, a value that is known to lie above or below more than half
// of the others cannot be the median. As many drop out on each side.
constexpr bool MayBeMedian(int side, int row, int column) {
  const int half = (side * side + 1) / 2;
  return (row + 1) * (column + 1) <= half && (side - row) * (side - column) <= half;
}

constexpr int CountCandidates(int side) {
  int count = 0;
  for (int i = 0; i < side * side; ++i) count += MayBeMedian(side, i / side, i % side);
  return count;
}

// Each column is sorted once, for all the windows that hold it.
template <typename T, int kSide>
void MedianByNetwork(const Pixels& from, const Pixels& to, Arena& arena) {
  constexpr int kRadius = kSide / 2, kCandidates = CountCandidates(kSide);
  const int count = WholeVectors(to.width), span = count + 32;
  Vectorized([=, sorted = arena.Allocate<T>(size_t(kSide) * span)] {
    const ptrdiff_t stride = from.stride / ptrdiff_t{sizeof(T)};
    for (int y = 0; y < to.height; ++y) {
      const T* corner = from.Row<T>(y - kRadius) - kRadius;
#pragma GCC ivdep
      for (int x = 0; x < span; ++x) {
        T column[kSide];
#pragma GCC unroll 7
        for (int i = 0; i < kSide; ++i) column[i] = corner[i * stride + x];
        SortByNetwork(column);
#pragma GCC unroll 7
        for (int i = 0; i < kSide; ++i) sorted[i * span + x] = column[i];
      }
      T* out = to.Row<T>(y);
#pragma GCC ivdep
      for (int x = 0; x < count; ++x) {
        T candidates[kCandidates];
        int found = 0;
#pragma GCC unroll 7
        for (int i = 0; i < kSide; ++i) {
          T row[kSide];
#pragma GCC unroll 7
          for (int j = 0; j < kSide; ++j) row[j] = sorted[i * span + x + j];
          SortByNetwork(row);
#pragma GCC unroll 7
          for (int j = 0; j < kSide; ++j) {
            if (MayBeMedian(kSide, i, j)) candidates[found++] = row[j];
          }
        }
        SortByNetwork(candidates);
        out[x] = candidates[kCandidates / 2];
      }
    }
  });
}

// After Perreault and Hébert, "Median Filtering in Constant Time" (2007): each column has a histogram, and
// the window's gains one and loses one as it moves. These are cumulative, so the median is the number of bins
// that hold no more than half of the window.
void MedianByHistograms(const Pixels& from, const Pixels& to, int side, Arena& arena) {
  using Counts = std::array<int8_t, 256>;
  const int radius = side / 2, span = to.width + 2 * radius;
  Counts* const columns = arena.Allocate<Counts>(span + 1) + 1;  // the first is empty
  std::fill_n(columns - 1, span + 1, Counts{});
  // From kSteps[255 - v] on lies the cumulative histogram of the one value v.
  static constexpr auto kSteps = [] {
    std::array<int8_t, 511> steps{};
    for (int i = 255; i < 511; ++i) steps[i] = 1;
    return steps;
  }();
  Vectorized([=] {
    const int16_t half = side * side / 2;
    for (int y = -2 * radius; y < to.height; ++y) {
      const uint8_t* entering = from.Row(y + radius) - radius;
      const uint8_t* leaving = y > 0 ? from.Row(y - radius - 1) - radius : nullptr;
      static constexpr Counts kNone{};
      alignas(64) int16_t window[256] = {};
      for (int x = 0; x < span; ++x) {
        int8_t* column = columns[x].data();
        const int8_t *gained = &kSteps[255 - entering[x]],
                     *lost = leaving ? &kSteps[255 - leaving[x]] : &kNone[0];
#pragma GCC ivdep
        for (int bin = 0; bin < 256; ++bin) column[bin] += gained[bin] - lost[bin];
        if (y < 0) continue;
        const int8_t* passed = columns[std::max(x - side, -1)].data();
        int16_t below = 0;
        for (int bin = 0; bin < 256; ++bin) {
          window[bin] += static_cast<int8_t>(column[bin] - passed[bin]);
          below += window[bin] <= half;
        }
        if (x >= side - 1) to.Row(y)[x - (side - 1)] = below;
      }
    }
  });
}

void MedianBySelection(const Pixels& from, const Pixels& to, int side, Arena& arena) {
  const int radius = side / 2, area = side * side;
  int32_t* const window = arena.Allocate<int32_t>(area);
  for (int y = 0; y < to.height; ++y) {
    for (int x = 0; x < to.width; ++x) {
      for (int i = 0; i < side; ++i) {
        std::copy_n(from.Row<int32_t>(y - radius + i) + x - radius, side, window + i * side);
      }
      std::nth_element(window, window + area / 2, window + area);
      to.Row<int32_t>(y)[x] = window[area / 2];
    }
  }
}

template <typename T>
void MedianOfPlane(const Pixels& plane, int side, Arena& arena) {
  const Pixels from = WithMargin<T>(plane, side / 2, Border::kEdge, arena);
  if (side == 3) return MedianByNetwork<T, 3>(from, plane, arena);
  if (side == 5) return MedianByNetwork<T, 5>(from, plane, arena);
  if (side == 7) return MedianByNetwork<T, 7>(from, plane, arena);
  if (sizeof(T) == 1) return MedianByHistograms(from, plane, side, arena);
  MedianBySelection(from, plane, side, arena);
}

// Turns floats into integers of the same order, among which NaN has a place too, and back.
void FlipNegatives(const Pixels& plane) {
  for (int y = 0; y < plane.height; ++y) {
    int32_t* row = plane.Row<int32_t>(y);
    std::transform(row, row + plane.width, row,
                   [](int32_t bits) { return bits < 0 ? bits ^ INT32_MAX : bits; });
  }
}

}  // namespace

void MedianBlur(Canvas& canvas, int side) {
  if (side == 1) return;
  for (int c = 0; c < canvas.tone.colours; ++c) {
    const Pixels plane = canvas.Settle()[c];
    if (plane.depth == Depth::kU8) {
      MedianOfPlane<uint8_t>(plane, side, canvas.arena());
      continue;
    }
    FlipNegatives(plane);
    MedianOfPlane<int32_t>(plane, side, canvas.arena());
    FlipNegatives(plane);
  }
}

}  // namespace tfpicpac
