// Zuiderveld, "Contrast Limited Adaptive Histogram Equalization" (1994), with OpenCV's tiles and rounding.
#include <array>
#include <cmath>
#include <tuple>

#include "ops/geometry/warp.h"
#include "ops/pixels/convert.h"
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
  std::array<float, 256> sums;
  int64_t sum = 0;
  for (int bin = 0; bin < 256; ++bin) sums[bin] = sum += counts[bin] + excess / 256;
  for (float& each : sums) each *= 255.f / area;
  TileCurve curve;
  Convert(sums.data(), sums.size(), DType::kUint8, curve.data());
  return curve;
}

// For a cell whose corners are the centres of four tiles: what each tile makes of a level, in a byte.
using CellCurves = std::array<uint32_t, 256>;

// The cells reach half a tile beyond the image, so there is one more of them than of tiles along each side.
const CellCurves* EqualizeCells(const Pixels& levels, Size tile, Size grid, float clip_limit, Arena& arena) {
  TileCurve* const tiles = arena.Allocate<TileCurve>(grid.width * grid.height);
  for (int i = 0; i < grid.width * grid.height; ++i) {
    const int x = i % grid.width * tile.width, y = i / grid.width * tile.height;
    tiles[i] = EqualizeTile(levels, {x, y, x + tile.width, y + tile.height}, clip_limit);
  }
  const auto curve = [=](int x, int y) {
    return tiles[std::clamp(y, 0, grid.height - 1) * grid.width + std::clamp(x, 0, grid.width - 1)].data();
  };
  CellCurves* const cells = arena.Allocate<CellCurves>((grid.width + 1) * (grid.height + 1));
  Vectorized([=] {
    for (int i = 0; i < (grid.width + 1) * (grid.height + 1); ++i) {
      const int x = i % (grid.width + 1), y = i / (grid.width + 1);
      const uint8_t* corners[] = {curve(x - 1, y - 1), curve(x, y - 1), curve(x - 1, y), curve(x, y)};
#pragma GCC ivdep
      for (int level = 0; level < 256; ++level) {
        cells[i][level] = corners[0][level] | corners[1][level] << 8 | corners[2][level] << 16 |
                          uint32_t{corners[3][level]} << 24;
      }
    }
  });
  return cells;
}

// The cell that a row or column lies in, and how far through it.
std::pair<int, float> FindCell(int at, int tile_side) {
  const float place = at * (1.f / tile_side) - 0.5f, before = std::floor(place);
  return {before + 1, place - before};
}

// Queues the work of replacing channel `c`, whose settled `plane` runs from 0 to `white`.
void EqualizeInTiles(Canvas& canvas, int c, const Pixels& plane, float white, float clip_limit, Size grid) {
  Arena& arena = canvas.arena();
  const Pixels levels = ToLevels(plane, white, arena);
  const Size tile = TileSize(canvas.size(), grid);
  const CellCurves* const cells = EqualizeCells(levels, tile, grid, clip_limit, arena);
  const int width = levels.width;
  int* const columns = arena.Allocate<int>(width);
  float* const shares = arena.Allocate<float>(width);
  for (int x = 0; x < width; ++x) std::tie(columns[x], shares[x]) = FindCell(x, tile.width);
  uint32_t* const corners = arena.Allocate<uint32_t>(width);
  canvas.Then([=, unit = white / 255](const Row& row) {
    const std::pair<int, float> down = FindCell(row.y, tile.height);
    const CellCurves* const band = cells + down.first * (grid.width + 1);
    std::transform(columns, columns + width, levels.Row(row.y), corners,
                   [=](int column, uint8_t level) { return band[column][level]; });
    Vectorized([=, out = row[c]] {
      for (int x = 0; x < width; ++x) {
        const auto corner = [four = corners[x]](int i) { return float(int(four >> 8 * i & 0xFF)); };
        const float top = corner(0) + (corner(1) - corner(0)) * shares[x];
        const float bottom = corner(2) + (corner(3) - corner(2)) * shares[x];
        out[x] = (top + (bottom - top) * down.second) * unit;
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
