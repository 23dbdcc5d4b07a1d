#include "ops/resample/remapping.h"

#include <algorithm>
#include <cmath>

#include "ops/common/simd.h"
#include "ops/common/stage_clock.h"
#include "ops/resample/resampling.h"

namespace tfpicpac {
namespace {

template <typename T>
void RemapNearest(const Pixels from, const Distortion& distortion, T fill, const Pixels to, Arena& arena) {
  const int width = from.width, height = from.height;
  const Border border = distortion.sampling->border;
  FieldScanner scanner(*distortion.field, 0, width);
  float *xs = arena.Allocate<float>(width), *ys = arena.Allocate<float>(width);
  int32_t *columns = arena.Allocate<int32_t>(width), *rows = arena.Allocate<int32_t>(width);
  for (int y = 0; y < height; ++y) {
    scanner.Locate(y, xs, ys);
    Vectorized([=, out = to.Row<T>(y)] {
      const auto pixel = [](float at) { return int32_t(std::floor(std::min(std::max(-2e9f, at), 2e9f))); };
#pragma GCC ivdep
      for (int x = 0; x < width; ++x) {
        columns[x] = pixel(xs[x]);
        rows[x] = pixel(ys[x]);
      }
      for (int x = 0; x < width; ++x) {
        const int column = BorderedIndex(columns[x], width, border);
        const int row = BorderedIndex(rows[x], height, border);
        out[x] = column < 0 || row < 0 ? fill : from.Row<T>(row)[column];
      }
    });
  }
}

}  // namespace

Planes Remap(const Planes& planes, const Distortion& distortion, Arena& arena) {
  const InStage stage(Stage::kResample);
  const Size size = distortion.field->size();
  const Sampling& sampling = *distortion.sampling;
  FieldScanner scanner(*distortion.field, 0, size.width);
  const auto locate = [&](int y, float* xs, float* ys) { scanner.Locate(y, xs, ys); };
  return SampleAt(planes, locate, size, sampling.interpolation == Interpolation::kNearest, sampling.border,
                  arena);
}

Pixels RemapLabels(const Pixels& labels, const Distortion& distortion, int32_t fill, Arena& arena) {
  const Pixels moved = Pixels::Allocate(arena, labels.width, labels.height, 1, labels.depth);
  if (labels.depth == Depth::kU8) {
    RemapNearest<uint8_t>(labels, distortion, fill, moved, arena);
  } else {
    RemapNearest<int32_t>(labels, distortion, fill, moved, arena);
  }
  return moved;
}

}  // namespace tfpicpac
