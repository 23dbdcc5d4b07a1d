// Zuiderveld, "Contrast Limited Adaptive Histogram Equalization" (1994), with OpenCV's tiles and rounding.
#include <array>
#include <cmath>

#include "ops/geometry/warp.h"
#include "ops/pixels/levels.h"
#include "ops/pixels/pointwise.h"
#include "ops/pixels/spaces.h"

namespace tfpicpac {
namespace {

using TileCurve = std::array<uint8_t, 256>;

// Unless the grid divides both sides, OpenCV extends each to the next larger multiple, by reflection.
Size TileSize(Size image, Size grid) {
  const int more = image.width % grid.width != 0 || image.height % grid.height != 0;
  return {image.width / grid.width + more, image.height / grid.height + more};
}

TileCurve EqualizeTile(const Pixels& levels, Rect tile, float clip_limit) {
  std::array<int64_t, 256> counts{};
  for (int y = tile.y0; y < tile.y1; ++y) {
    const uint8_t* row = levels.Row(BorderedIndex(y, levels.height, Border::kReflect));
    int x = tile.x0;
    for (; x < std::min(tile.x1, levels.width); ++x) ++counts[row[x]];
    for (; x < tile.x1; ++x) ++counts[row[BorderedIndex(x, levels.width, Border::kReflect)]];
  }
  // What lies above the limit is shared out: evenly, and the rest among bins at equal distances.
  const int64_t area = int64_t{tile.width()} * tile.height();
  const int64_t limit = std::max<int64_t>(double(clip_limit) * area / 256, 1);
  int64_t excess = area;
  for (int64_t& count : counts) {
    count = std::min(count, limit);
    excess -= count;
  }
  const int rest = excess % 256;
  for (int i = 0; i < rest; ++i) ++counts[i * (256 / rest)];
  TileCurve curve;
  int64_t sum = 0;
  for (int bin = 0; bin < 256; ++bin) {
    sum += counts[bin] + excess / 256;
    curve[bin] = std::lrint(sum * (255.f / area));
  }
  return curve;
}

// Where a row or column lies between the centres of two tiles.
struct BetweenTiles {
  int first, second;
  float share;  // of the second

  BetweenTiles(int at, int tile_side, int tiles) {
    const float place = at * (1.f / tile_side) - 0.5f;
    const int before = static_cast<int>(std::floor(place));
    first = std::max(before, 0);
    second = std::min(before + 1, tiles - 1);
    share = place - before;
  }
};

// Queues the work of replacing channel `c`, whose settled `plane` runs from 0 to `white`.
void EqualizeInTiles(Canvas& canvas, int c, const Pixels& plane, float white, float clip_limit, Size grid) {
  Arena& arena = canvas.arena();
  const Pixels levels = ToLevels(plane, white, arena);
  const Size tile = TileSize(canvas.size(), grid);
  TileCurve* const curves = arena.Allocate<TileCurve>(grid.width * grid.height);
  for (int i = 0; i < grid.width * grid.height; ++i) {
    const int x = i % grid.width * tile.width, y = i / grid.width * tile.height;
    curves[i] = EqualizeTile(levels, {x, y, x + tile.width, y + tile.height}, clip_limit);
  }

  const int width = levels.width;
  int *const lefts = arena.Allocate<int>(width), *const rights = arena.Allocate<int>(width);
  float* const shares = arena.Allocate<float>(width);
  for (int x = 0; x < width; ++x) {
    const BetweenTiles across(x, tile.width, grid.width);
    lefts[x] = across.first, rights[x] = across.second, shares[x] = across.share;
  }
  // What the four nearest tiles make of each pixel, a byte for each.
  uint32_t* const corners = arena.Allocate<uint32_t>(width);
  canvas.Then([=, unit = white / 255](const Row& row) {
    const BetweenTiles down(row.y, tile.height, grid.height);
    const TileCurve *above = curves + down.first * grid.width, *below = curves + down.second * grid.width;
    const uint8_t* from = levels.Row(row.y);
    for (int x = 0; x < row.width; ++x) {
      const int level = from[x], left = lefts[x], right = rights[x];
      corners[x] = above[left][level] | above[right][level] << 8 | below[left][level] << 16 |
                   uint32_t{below[right][level]} << 24;
    }
    Vectorized([=, out = row[c]] {
      for (int x = 0; x < width; ++x) {
        const auto corner = [four = corners[x]](int i) { return float(int(four >> 8 * i & 0xFF)); };
        const float top = corner(0) + (corner(1) - corner(0)) * shares[x];
        const float bottom = corner(2) + (corner(3) - corner(2)) * shares[x];
        out[x] = (top + (bottom - top) * down.share) * unit;
      }
    });
  });
}

}  // namespace

void Clahe(Canvas& canvas, float clip_limit, Size grid) {
  const Tone tone = canvas.tone;
  if (tone.colours != 3) {
    const Planes planes = canvas.Settle();
    for (int c = 0; c < tone.colours; ++c)
      EqualizeInTiles(canvas, c, planes[c], tone.white, clip_limit, grid);
    return;
  }
  MapValues(canvas, 0, 3, [share = 1 / tone.white](float v) { return v * share; });
  canvas.Then([](const Row& row) { BgrToLab(row[2], row[1], row[0], row.padded); });
  canvas.tone.eight_bit = false;  // so that CIELAB settles as floats, with its lightness in channel 2
  EqualizeInTiles(canvas, 2, canvas.Settle()[2], 100, clip_limit, grid);
  canvas.tone = tone;
  canvas.Then([](const Row& row) { LabToBgr(row[2], row[1], row[0], row.padded); });
  MapValues(canvas, 0, 3, [white = tone.white](float v) { return v * white; });
}

}  // namespace tfpicpac
