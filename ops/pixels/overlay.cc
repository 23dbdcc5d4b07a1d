#include "ops/pixels/overlay.h"

#include <algorithm>

#include "ops/common/error.h"
#include "ops/common/simd.h"

namespace tfpicpac {

void Overlay(Canvas& canvas, Canvas partner, int x, int y, float opacity) {
  if (partner.channels() != canvas.channels() || partner.tone.white != canvas.tone.white ||
      partner.tone.normalized != canvas.tone.normalized) {
    Fail(ErrorKind::kBadArgument,
         "it cannot be mixed into an image that differs in its channels or the scale of ",
         "its values; pass channels and value_range, and normalise after mixing");
  }
  canvas.tone.eight_bit &= partner.tone.eight_bit;
  const auto [width, height] = partner.size();
  float* const values = canvas.arena().Allocate<float>(width + 8);
  canvas.Then(
      [planes = partner.Settle(), values, width = width, height = height, x, y, opacity](const Row& row) {
        if (row.y < y || row.y >= y + height) return;
        for (size_t c = 0; c < planes.size(); ++c) {
          LoadRow(planes[c], row.y - y, values);
          if (opacity == 1) {
            std::copy_n(values, width, row[c] + x);
            continue;
          }
          Vectorized([=, to = row[c] + x] {
            for (int i = 0; i < width; ++i) to[i] += (values[i] - to[i]) * opacity;
          });
        }
      });
}

}  // namespace tfpicpac
