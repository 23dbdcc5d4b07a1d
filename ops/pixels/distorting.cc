#include "ops/pixels/distorting.h"

#include <algorithm>

#include "ops/common/simd.h"
#include "ops/pixels/pointwise.h"
#include "ops/resample/remapping.h"

namespace tfpicpac {
namespace {

// Replaces each of `xs` with the share of its pixel that shows the image, and not the fill. Nearest sampling
// promises to make no new values, so its edge is hard.
void FindCover(float* xs, const float* ys, Size size, bool nearest) {
  Vectorized([=, width = float(size.width), height = float(size.height)] {
    const auto along = [=](float at, float length) {
      const float soft = std::min(std::max(std::min(at, length - at) + 0.5f, 0.f), 1.f);
      return nearest ? float((at >= 0) & (at < length)) : soft;
    };
#pragma GCC ivdep
    for (int x = 0; x < size.width; ++x) xs[x] = along(xs[x], width) * along(ys[x], height);
  });
}

void FillOutsideField(Canvas& canvas, const Distortion& distortion) {
  const Size size = canvas.size();
  CheckPerChannel(distortion.sampling->fill, canvas.channels(), "fill");
  canvas.Then([distortion, size, channels = canvas.channels(),
               scanner = std::make_shared<FieldScanner>(*distortion.field, 0, size.width),
               covers = canvas.arena().Allocate<float>(size.width),
               ys = canvas.arena().Allocate<float>(size.width)](const Row& row) {
    scanner->Locate(row.y, covers, ys);
    FindCover(covers, ys, size, distortion.sampling->interpolation == Interpolation::kNearest);
    for (int c = 0; c < channels; ++c) {
      Vectorized([=, values = row[c], fill = ForChannel(distortion.sampling->fill, c)] {
#pragma GCC ivdep
        for (int x = 0; x < size.width; ++x) {
          // Either may be NaN, which must not spread to where it has no share.
          const float blend = values[x] * covers[x] + fill * (1 - covers[x]);
          values[x] = covers[x] == 1 ? values[x] : covers[x] == 0 ? fill : blend;
        }
      });
    }
  });
}

}  // namespace

void Distort(Canvas& canvas, const Distortion& distortion) {
  canvas.Replace(Remap(canvas.Settle(), distortion, canvas.arena()));
  if (distortion.sampling->border == Border::kConstant) FillOutsideField(canvas, distortion);
}

}  // namespace tfpicpac
