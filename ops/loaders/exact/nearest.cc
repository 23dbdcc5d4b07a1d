#include "ops/loaders/exact/nearest.h"

#include <cmath>

namespace tfpicpac::exact {
namespace {

// Copies pixel i of a row from `source(i)`, unless that is null.
template <typename Source>
void Gather(uint8_t* to, int count, int channels, Source source) {
  const auto run = [&](auto size) {
    for (int i = 0; i < count; ++i, to += size) {
      if (const uint8_t* from = source(i)) std::memcpy(to, from, size);
    }
  };
  if (channels == 1) return run(std::integral_constant<int, 1>());
  if (channels == 3) return run(std::integral_constant<int, 3>());
  run(channels);
}

std::vector<int> CornerIndexes(int from, int to) {
  const double step = to > 1 ? double(from - 1) / (to - 1) : 0;
  std::vector<int> indexes(to);
  for (int i = 0; i < to; ++i) indexes[i] = std::min(static_cast<int>(i * step + 0.5), from - 1);
  return indexes;
}

}  // namespace

Rect MapRect(const Matrix& matrix, Rect rect) {
  if (rect.empty()) return {};
  Point low{INFINITY, INFINITY}, high{-INFINITY, -INFINITY};
  for (const Point corner : Size{rect.width(), rect.height()}.corners()) {
    const Point p = matrix({rect.x0 + corner.x, rect.y0 + corner.y});
    low = {std::min(low.x, p.x), std::min(low.y, p.y)}, high = {std::max(high.x, p.x), std::max(high.y, p.y)};
  }
  return {int(std::floor(low.x)), int(std::floor(low.y)), int(std::ceil(high.x)), int(std::ceil(high.y))};
}

Patch WarpNearest(const Patch& input, const Matrix& matrix, Rect part, Arena& arena) {
  const Matrix back = matrix.Inverse();
  const Rect held = input.rect(), shown = Intersect(MapRect(matrix, held), part);
  const bool exact = matrix.IsExact();
  const bool covers = exact && shown.width() == part.width() && shown.height() == part.height();
  const int channels = input.channels();
  if (covers && matrix.m[0][0] == 1 && matrix.m[1][1] == 1) {
    return {input.View(MapRect(back, part)).pixels, part.x0, part.y0};
  }

  const Patch output = covers ? Patch::Allocate(arena, part, channels) : Patch::Zeros(arena, part, channels);
  const double dx = back.m[0][0], dy = back.m[1][0];
  for (int y = shown.y0; y < shown.y1; ++y) {
    const Point start = back({shown.x0 + 0.5, y + 0.5});
    uint8_t* to = output.At(shown.x0, y);
    if (!exact) {
      Gather(to, shown.width(), channels, [=](int i) {
        const double u = start.x + i * dx, v = start.y + i * dy;
        return u >= held.x0 && u < held.x1 && v >= held.y0 && v < held.y1 ? input.At(int(u), int(v))
                                                                          : nullptr;
      });
      continue;
    }
    const uint8_t* from = input.At(int(start.x), int(start.y));
    const ptrdiff_t step = int(dx) * channels + int(dy) * input.pixels.stride;
    if (step == channels) {
      std::memcpy(to, from, size_t(shown.width()) * channels);
    } else {
      Gather(to, shown.width(), channels, [=](int i) { return from + i * step; });
    }
  }
  return output;
}

CornerResize::CornerResize(Size from, Size to)
    : columns_(CornerIndexes(from.width, to.width)), rows_(CornerIndexes(from.height, to.height)) {}

Patch CornerResize::Run(const Patch& input, Rect part, Arena& arena) const {
  const auto first_from = [](const std::vector<int>& indexes, int index) {
    return static_cast<int>(std::lower_bound(indexes.begin(), indexes.end(), index) - indexes.begin());
  };
  const Rect held = input.rect();
  part = Intersect(part, {first_from(columns_, held.x0), first_from(rows_, held.y0),
                          first_from(columns_, held.x1), first_from(rows_, held.y1)});
  const int channels = input.channels();
  const Patch output = Patch::Allocate(arena, part, channels);
  const int* columns = columns_.data() + part.x0;
  for (int y = part.y0; y < part.y1; ++y) {
    const uint8_t* row = input.At(held.x0, rows_[y]);
    Gather(output.At(part.x0, y), part.width(), channels,
           [=](int i) { return row + ptrdiff_t{columns[i] - held.x0} * channels; });
  }
  return output;
}

}  // namespace tfpicpac::exact
