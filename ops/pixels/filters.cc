// Changes that mix a pixel with its neighbours.
#include <cmath>
#include <numeric>

#include "ops/geometry/warp.h"
#include "ops/pixels/adjust.h"
#include "ops/pixels/pointwise.h"

namespace tfpicpac {
namespace {

int Reflect(int i, int count) { return BorderedIndex(i, count, Border::kReflect); }

// Replaces each colour plane by what `filter(floats, y, out)` makes of its rows.
template <typename Filter>
void FilterPlanes(Canvas& canvas, Filter filter) {
  Planes planes = canvas.Settle();
  Arena& arena = canvas.arena();
  const Pixels floats = AllocatePlane(arena, canvas.size(), Depth::kF32);
  float* out = arena.Allocate<float>(floats.width);
  for (int c = 0; c < canvas.tone.colours; ++c) {
    for (int y = 0; y < floats.height; ++y) LoadRow(planes[c], y, floats.Row<float>(y));
    planes[c] = AllocatePlane(arena, canvas.size(), planes[c].depth);
    for (int y = 0; y < floats.height; ++y) {
      Vectorized([=] { filter(floats, y, out); });
      StoreRow(out, planes[c], y);
    }
  }
  canvas.Replace(std::move(planes));
}

void AddPair(const float* __restrict a, const float* __restrict b, float weight, int count,
             float* __restrict sum) {
  for (int x = 0; x < count; ++x) sum[x] += (a[x] + b[x]) * weight;
}

}  // namespace

void GaussianBlur(Canvas& canvas, float sigma, int radius) {
  if (!(sigma > 0)) return;
  if (radius == 0) radius = static_cast<int>(std::ceil(3 * sigma));
  const int width = canvas.size().width;
  float* kernel = canvas.arena().Allocate<float>(radius + 1);  // the centre and one side
  for (int i = 0; i <= radius; ++i) kernel[i] = std::exp(-0.5 * i * i / (double(sigma) * sigma));
  const float total = 2 * std::accumulate(kernel, kernel + radius + 1, 0.f) - kernel[0];
  for (int i = 0; i <= radius; ++i) kernel[i] /= total;
  float* line = canvas.arena().Allocate<float>(width + 2 * size_t(radius)) + radius;

  FilterPlanes(canvas, [=](const Pixels& plane, int y, float* out) {
    const auto row = [&](int offset) { return plane.Row<float>(Reflect(y + offset, plane.height)); };
    const float centre = kernel[0];
    std::transform(row(0), row(0) + width, line, [=](float v) { return v * centre; });
    for (int i = 1; i <= radius; ++i) AddPair(row(-i), row(i), kernel[i], width, line);
    for (int i = 1; i <= radius; ++i) {
      line[-i] = line[Reflect(-i, width)];
      line[width - 1 + i] = line[Reflect(width - 1 + i, width)];
    }
    std::transform(line, line + width, out, [=](float v) { return v * centre; });
    for (int i = 1; i <= radius; ++i) AddPair(line - i, line + i, kernel[i], width, out);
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
