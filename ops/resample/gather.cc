#include "ops/resample/gather.h"

#include <algorithm>

#include "ops/common/simd.h"
#include "ops/geometry/border.h"

namespace tfpicpac {
namespace {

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

std::vector<int> BorderedIndices(int first, int count, int extent, Border border) {
  std::vector<int> indices(count);
  for (int k = 0; k < count; ++k) indices[k] = BorderedIndex(int64_t{first} + k, extent, border);
  return indices;
}

Pixels Gather(const Pixels& plane, const std::vector<int>& columns, const std::vector<int>& rows, double fill,
              Arena& arena) {
  const Pixels to = AllocatePlane(arena, {int(columns.size()), int(rows.size())}, plane.depth);
  const auto gather = [&](auto value) {
    GatherRows(plane, columns.data(), rows.data(), LongestRun(columns), value, to);
  };
  plane.depth == Depth::kU8    ? gather(static_cast<uint8_t>(fill))
  : plane.depth == Depth::kI32 ? gather(static_cast<int32_t>(fill))
                               : gather(static_cast<float>(fill));
  return to;
}

}  // namespace tfpicpac
