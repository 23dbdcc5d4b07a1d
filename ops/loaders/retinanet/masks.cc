#include "ops/loaders/retinanet/masks.h"

#include <cmath>

#include "ops/common/simd.h"
#include "ops/geometry/boxes.h"
#include "ops/geometry/polygon.h"

namespace tfpicpac::retinanet {
namespace {

// columns |= row. Returns whether the row has a value that is not 0.
bool Accumulate(const uint8_t* row, size_t count, uint8_t* columns) {
  uint8_t found = 0;
  Vectorized([=, &found] {
    uint8_t any = 0, *__restrict out = columns;
    for (size_t i = 0; i < count; ++i) any |= row[i], out[i] |= row[i];
    found = any;
  });
  return found;
}

// The range [first, second) outside which the `count` values that lie `step` apart are 0.
std::pair<int, int> Occupied(const uint8_t* values, int count, ptrdiff_t step) {
  int first = 0;
  while (first < count && !values[first * step]) ++first;
  while (count > first && !values[(count - 1) * step]) --count;
  return {first, count};
}

uint8_t* Zeros(size_t count, Arena& arena) {
  return static_cast<uint8_t*>(std::memset(arena.Allocate<uint8_t>(count), 0, count));
}

}  // namespace

Patch Tighten(const Patch& mask, Arena& arena) {
  const Pixels& pixels = mask.pixels;
  uint8_t *columns = Zeros(pixels.width, arena), *rows = Zeros(pixels.height, arena);
  for (int y = 0; y < pixels.height; ++y) rows[y] = Accumulate(pixels.Row(y), pixels.width, columns);
  const auto [x0, x1] = Occupied(columns, pixels.width, 1);
  const auto [y0, y1] = Occupied(rows, pixels.height, 1);
  return mask.View({mask.left + x0, mask.top + y0, mask.left + x1, mask.top + y1});
}

std::vector<Patch> Unstack(const StackedMasks& masks, Arena& arena) {
  const auto [down, across, deep] = masks.strides;
  const auto [width, height] = masks.size;
  // In NumPy's usual layout, one quick pass shows which columns each mask has.
  uint8_t* columns = nullptr;
  if (across == masks.count && (deep == 1 || masks.count == 1)) {
    columns = Zeros(size_t(width) * masks.count, arena);
    for (int y = 0; y < height; ++y) Accumulate(masks.data + y * down, size_t(width) * masks.count, columns);
  }
  std::vector<Patch> patches;
  for (int m = 0; m < masks.count; ++m) {
    const auto [x0, x1] = columns ? Occupied(columns + m, width, masks.count) : std::pair(0, width);
    const Patch patch = Patch::Allocate(arena, {x0, 0, x1, height}, 1);
    for (int y = 0; y < height; ++y) {
      const uint8_t* from = masks.data + y * down + x0 * across + m * deep;
      for (uint8_t *to = patch.pixels.Row(y), *end = to + (x1 - x0); to < end; from += across) *to++ = *from;
    }
    patches.push_back(Tighten(patch, arena));
  }
  return patches;
}

Patch DrawObject(const Object& object, Size size, Arena& arena) {
  if (object.runs) {
    thread_local Arena scratch;
    scratch.Reset();
    const Patch tight = Tighten({ExpandRuns(*object.runs, size, scratch)}, scratch);
    const Patch kept = Patch::Allocate(arena, tight.rect(), 1);
    CopyRows(tight.pixels, kept.pixels);
    return kept;
  }
  const std::vector<Polygon> boxed{object.box.corners()};
  const std::vector<Polygon>& rings = object.has_outline() ? object.rings : boxed;
  Box box = Bounds(rings[0]);
  for (const Polygon& ring : rings) box = Enclosing(box, Bounds(ring));
  const Rect around{int(std::floor(box.x0)), int(std::floor(box.y0)), int(std::ceil(box.x1)),
                    int(std::ceil(box.y1))};
  const Patch mask = Patch::Zeros(arena, exact::Intersect(around, exact::Whole(size)), 1);
  for (const Polygon& ring : rings) {
    Rasterise(ring, size, [&](int y, int x0, int x1) {
      const Rect span = exact::Intersect({x0, y, x1, y + 1}, mask.rect());
      if (!span.empty()) std::memset(mask.At(span.x0, y), 1, span.width());
    });
  }
  return Tighten(mask, arena);
}

}  // namespace tfpicpac::retinanet
