#include "ops/pixels/overlay.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "ops/common/error.h"
#include "ops/common/simd.h"

namespace tfpicpac {
namespace {

void PrepareToMix(Canvas& canvas, const Canvas& partner) {
  if (partner.channels() != canvas.channels() || partner.tone.white != canvas.tone.white ||
      partner.tone.normalized != canvas.tone.normalized) {
    Fail(ErrorKind::kBadArgument,
         "it cannot be mixed into an image that differs in its channels or the scale of ",
         "its values; pass channels and value_range, and normalise after mixing");
  }
  canvas.tone.eight_bit &= partner.tone.eight_bit;
}

// The first and the end column of a polygon, in each row of `place`.
const std::array<int, 2>* ColumnsOf(const Polygon& shown, Rect place, const Canvas& canvas) {
  auto* const columns = canvas.arena().Allocate<std::array<int, 2>>(place.height());
  std::fill_n(columns, place.height(), std::array{place.x0, shown.empty() ? place.x1 : place.x0});
  if (shown.empty()) return columns;
  Rasterise(shown, canvas.size(), [&](int y, int x0, int x1) {
    if (y < place.y0 || y >= place.y1) return;
    columns[y - place.y0] = {std::clamp(x0, place.x0, place.x1), std::clamp(x1, place.x0, place.x1)};
  });
  return columns;
}

}  // namespace

Canvas Mount(Canvas image, int x, int y, Size size) {
  if (image.size() == size) return image;
  Canvas mount(size, image.channels(), image.tone, image.arena());
  if (image.bytes()) {
    Planes planes;
    for (int c = 0; c < image.channels(); ++c) {
      const Pixels& plane = planes.emplace_back(AllocatePlane(image.arena(), size, Depth::kU8));
      std::memset(plane.data, 0, plane.stride * plane.height);
    }
    mount.Replace(std::move(planes));
    if (image.ycbcr()) mount.ThenConvertYcbcr();
  }
  Overlay(mount, std::move(image), x, y, 1);
  return mount;
}

void Overlay(Canvas& canvas, Canvas partner, int x, int y, float opacity, const Polygon& shown) {
  PrepareToMix(canvas, partner);
  const auto [width, height] = partner.size();
  const auto* const columns = ColumnsOf(shown, {x, y, x + width, y + height}, canvas);
  // Copying the bytes themselves leaves the queue empty, which is the fastest way to the output.
  if (opacity == 1 && canvas.bytes() && partner.bytes() && canvas.ycbcr() == partner.ycbcr()) {
    for (int c = 0; c < canvas.channels(); ++c) {
      const Pixels &from = (*partner.bytes())[c], &to = (*canvas.bytes())[c];
      for (int row = 0; row < height; ++row) {
        const auto [begin, end] = columns[row];
        std::copy_n(from.Row(row) + (begin - x), end - begin, to.Row(y + row) + begin);
      }
    }
    return;
  }
  const Row scratch = partner.AllocateRow();
  canvas.Then([partner = std::move(partner), scratch, columns, x, y, opacity](const Row& row) {
    Row from = scratch;
    from.y = row.y - y;
    if (from.y < 0 || from.y >= partner.size().height) return;
    const int begin = columns[from.y][0], count = columns[from.y][1] - begin;
    if (count == 0) return;
    partner.Finish(from);
    for (int c = 0; c < partner.channels(); ++c) {
      const float* values = from[c] + (begin - x);
      if (opacity == 1) {
        std::copy_n(values, count, row[c] + begin);
        continue;
      }
      Vectorized([=, to = row[c] + begin] {
        for (int i = 0; i < count; ++i) to[i] += (values[i] - to[i]) * opacity;
      });
    }
  });
}

void Overlay(Canvas& canvas, Canvas partner, std::shared_ptr<const Stencil> stencil) {
  PrepareToMix(canvas, partner);
  const Row scratch = partner.AllocateRow();
  canvas.Then([partner = std::move(partner), scratch, stencil, bounds = stencil->bounds()](const Row& row) {
    if (row.y < bounds.y0 || row.y >= bounds.y1) return;
    Row from = scratch;
    from.y = row.y - bounds.y0;
    partner.Finish(from);
    stencil->ForEachSpan(row.y, [&](int, int x0, int x1) {
      for (int c = 0; c < partner.channels(); ++c)
        std::copy_n(from[c] + (x0 - bounds.x0), x1 - x0, row[c] + x0);
    });
  });
}

}  // namespace tfpicpac
