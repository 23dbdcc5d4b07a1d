#include "ops/resample/rearrange.h"

#include <algorithm>

#include "ops/common/simd.h"
#include "ops/resample/byte_shuffles.h"

namespace tfpicpac {
namespace {

template <typename T>
void TransposeTiles(const Pixels from, const Pixels to) {
  constexpr int kTile = 32;
  for (int top = 0; top < to.height; top += kTile) {
    for (int left = 0; left < to.width; left += kTile) {
      for (int y = top; y < std::min(top + kTile, to.height); ++y) {
        for (int x = left; x < std::min(left + kTile, to.width); ++x) to.Row<T>(y)[x] = from.Row<T>(x)[y];
      }
    }
  }
}

// kChannels is 0 when the number is known only at run time.
template <int kChannels>
void Spread(const uint8_t* __restrict from, ptrdiff_t count, ptrdiff_t channels, bool mirror,
            uint8_t* __restrict to) {
  if (kChannels) channels = kChannels;
  for (ptrdiff_t x = 0; x < count; ++x) to[x] = from[x * channels];
  if (mirror) std::reverse(to, to + count);
}

// Outputs [first, last) read neighbouring inputs, forwards or backwards.
struct Run {
  int first = 0, last = 0, direction = 1;
};

Run LongestRun(const std::vector<int>& columns) {
  Run longest;
  const int count = columns.size();
  for (const int direction : {1, -1}) {
    for (int first = 0, last; first < count; first = last) {
      last = first + 1;
      if (columns[first] < 0) continue;
      while (last < count && columns[last] >= 0 && columns[last] == columns[last - 1] + direction) ++last;
      if (last - first > longest.last - longest.first) longest = {first, last, direction};
    }
  }
  return longest;
}

template <typename T>
void GatherRows(Pixels from, const int* columns, const int* rows, Run run, T fill, Pixels to) {
  Vectorized([=] {
    for (int y = 0; y < to.height; ++y) {
      T* __restrict out = to.Row<T>(y);
      if (rows[y] < 0) {
        std::fill_n(out, to.width, fill);
        continue;
      }
      const T* __restrict in = from.Row<T>(rows[y]);
      for (int x = 0; x < run.first; ++x) out[x] = columns[x] < 0 ? fill : in[columns[x]];
      for (int x = run.last; x < to.width; ++x) out[x] = columns[x] < 0 ? fill : in[columns[x]];
      const int count = run.last - run.first;
      if (count == 0) continue;
      const T* start = in + columns[run.first];
      if (run.direction > 0) {
        std::copy_n(start, count, out + run.first);
      } else {
        for (int i = 0; i < count; ++i) out[run.first + i] = start[-i];
      }
    }
  });
}

}  // namespace

void Deinterleave(const uint8_t* from, int count, int channels, int wanted, bool mirror, uint8_t* to,
                  size_t spacing) {
  if (wanted == 3 && channels == 3 && count >= kShortestRun) {
    return DeinterleaveThree(from, count, mirror, to, spacing);
  }
  Vectorized([=] {
    for (int c = 0; c < wanted; ++c) {
      uint8_t* row = to + c * spacing;
      channels == 1   ? Spread<1>(from + c, count, channels, mirror, row)
      : channels == 3 ? Spread<3>(from + c, count, channels, mirror, row)
      : channels == 4 ? Spread<4>(from + c, count, channels, mirror, row)
                      : Spread<0>(from + c, count, channels, mirror, row);
    }
  });
}

Pixels Transpose(const Pixels& plane, Arena& arena) {
  const Pixels turned = AllocatePlane(arena, {plane.height, plane.width}, plane.depth);
  auto transpose = plane.depth == Depth::kU8 ? TransposeTiles<uint8_t> : TransposeTiles<float>;
  if (plane.depth == Depth::kU8 && std::min(plane.width, plane.height) >= 8) transpose = TransposeBytes;
  transpose(plane, turned);
  return turned;
}

std::vector<int> BorderedIndices(int first, int count, int extent, Border border) {
  std::vector<int> indices(count);
  for (int k = 0; k < count; ++k) indices[k] = BorderedIndex(int64_t{first} + k, extent, border);
  return indices;
}

Pixels Gather(const Pixels& plane, const std::vector<int>& columns, const std::vector<int>& rows, double fill,
              Arena& arena) {
  const Pixels to = AllocatePlane(arena, {int(columns.size()), int(rows.size())}, plane.depth);
  VisitStored(plane.depth, [&](auto zero) {
    GatherRows(plane, columns.data(), rows.data(), LongestRun(columns), static_cast<decltype(zero)>(fill),
               to);
  });
  return to;
}

}  // namespace tfpicpac
