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
      const auto nearest = [](float at, int extent) {
        return std::min(int32_t(std::min(std::max(0.f, at), float(extent))), extent - 1);
      };
      const auto outside = [=](int x) {
        return (xs[x] < 0) | (xs[x] >= width) | (ys[x] < 0) | (ys[x] >= height);
      };
#pragma GCC ivdep
      for (int x = 0; x < width; ++x) {
        columns[x] = nearest(xs[x], width);
        rows[x] = nearest(ys[x], height);
      }
      for (int x = 0; x < width; ++x) out[x] = from.Row<T>(rows[x])[columns[x]];
      if (border == Border::kConstant) {
#pragma GCC ivdep
        for (int x = 0; x < width; ++x) out[x] = outside(x) ? fill : out[x];
      } else if (border != Border::kEdge) {
        for (int x = 0; x < width; ++x) {
          if (!outside(x)) continue;
          const int row = BorderedIndex(std::llrint(std::floor(ys[x])), height, border);
          out[x] = from.Row<T>(row)[BorderedIndex(std::llrint(std::floor(xs[x])), width, border)];
        }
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
