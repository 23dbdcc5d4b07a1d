#include "ops/pixels/holes.h"

#include <cmath>

#include "ops/pixels/pointwise.h"

namespace tfpicpac {

void PatchHoles(Canvas& canvas, Canvas nearest) {
  float* const patch = canvas.arena().Allocate<float>(canvas.size().width + 8);
  canvas.Then([planes = nearest.Settle(), patch](const Row& row) {
    for (size_t c = 0; c < planes.size(); ++c) {
      LoadRow(planes[c], row.y, patch);
      Vectorized([patch, values = row[c], width = row.width] {
        constexpr float kLargest = std::numeric_limits<float>::max();
        for (int x = 0; x < width; ++x) {
          const float value = values[x], other = patch[x];
          values[x] = (std::abs(value) <= kLargest) & (std::abs(other) <= kLargest) ? value : other;
        }
      });
    }
  });
}

void ReplaceHoles(Canvas& canvas, float hole, float value) {
  MapValues(canvas, 0, canvas.channels(), [=](float v) { return v == hole ? value : v; });
}

}  // namespace tfpicpac
