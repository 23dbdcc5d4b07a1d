#include "ops/pixels/levels.h"

#include <array>
#include <cmath>

#include "ops/common/bytes.h"
#include "ops/pixels/look_up.h"
#include "ops/pixels/pointwise.h"

namespace tfpicpac {
namespace {

// Whether the values lie ready as bytes. Changing those in place is faster than queuing work on floats.
bool HoldsLevels(Canvas& canvas) {
  return canvas.settled() && canvas.Settle()[0].depth == Depth::kU8 && canvas.tone.white == 255;
}

// byte = formula(byte), in the colours of a canvas that HoldsLevels.
template <typename Formula>
void MapBytes(Canvas& canvas, Formula formula) {
  for (int c = 0; c < canvas.tone.colours; ++c) {
    Vectorized([formula, plane = canvas.Settle()[c]] {
      // The gaps between rows belong to the plane, and one long run is faster than many short ones.
      uint8_t* const bytes = plane.data;
      const size_t count = (plane.height - 1) * plane.stride + plane.width;
      for (size_t i = 0; i < count; ++i) bytes[i] = formula(bytes[i]);
    });
  }
}

// Replaces each value in the channels [first, last) by the entry for its level.
void MapLevels(Canvas& canvas, int first, int last, const LevelTable& table) {
  if (canvas.bytes() && canvas.tone.white == 255) {
    for (int c = first; c < last; ++c) LookUp(canvas.Settle()[c], table);
    return;
  }
  const Level level(canvas.tone.white);
  float* const values = canvas.arena().Allocate<float>(table.size());
  std::transform(table.begin(), table.end(), values, [=](uint8_t entry) { return entry / level.scale; });
  uint8_t* const levels = canvas.arena().Allocate<uint8_t>(canvas.size().width);
  canvas.Then([=](const Row& row) {
    for (int c = first; c < last; ++c) {
      Vectorized(
          [=, from = row[c], count = row.padded] { std::transform(from, from + count, levels, level); });
      std::transform(levels, levels + row.width, row[c], [=](uint8_t at) { return values[at]; });
    }
  });
}

// Returns the lowest and the highest finite value. The first is the greater if there are none.
template <typename T>
std::pair<float, float> Extremes(const Pixels& plane) {
  std::pair<float, float> extremes;
  Vectorized([plane, &extremes] {
    T low = std::numeric_limits<T>::max(), high = std::numeric_limits<T>::lowest();
    for (int y = 0; y < plane.height; ++y) {
      const T* row = plane.Row<T>(y);
      for (int x = 0; x < plane.width; ++x) {
        const T value = row[x];
        if (sizeof value > 1 && !std::isfinite(value)) continue;
        low = value < low ? value : low;
        high = value > high ? value : high;
      }
    }
    extremes = {low, high};
  });
  return extremes;
}

std::array<int64_t, 256> Histogram(const Pixels& levels) {
  // Neighbours are often equal, and would wait for each other's count in one histogram.
  std::array<std::array<int64_t, 256>, 4> parts{};
  for (int y = 0; y < levels.height; ++y) {
    const uint8_t* row = levels.Row(y);
    int x = 0;
    for (; x + 4 <= levels.width; x += 4) {
      for (int i = 0; i < 4; ++i) ++parts[i][row[x + i]];
    }
    for (; x < levels.width; ++x) ++parts[0][row[x]];
  }
  for (int bin = 0; bin < 256; ++bin) parts[0][bin] += parts[1][bin] + parts[2][bin] + parts[3][bin];
  return parts[0];
}

}  // namespace

Pixels ToLevels(const Pixels& plane, float white, Arena& arena) {
  if (plane.depth == Depth::kU8) return plane;
  const Pixels levels = AllocatePlane(arena, {plane.width, plane.height}, Depth::kU8);
  Vectorized([=, level = Level(white)] {
    for (int y = 0; y < plane.height; ++y) {
      std::transform(plane.Row<float>(y), plane.Row<float>(y) + plane.width, levels.Row(y), level);
    }
  });
  return levels;
}

void Invert(Canvas& canvas) {
  if (HoldsLevels(canvas)) return MapBytes(canvas, [](uint8_t v) { return 255 - v; });
  MapValues(canvas, 0, canvas.tone.colours, [white = canvas.tone.white](float v) { return white - v; });
}

void Solarize(Canvas& canvas, float threshold) {
  if (threshold <= 255 && HoldsLevels(canvas)) {
    const uint8_t lowest = std::ceil(threshold);
    return MapBytes(canvas, [=](uint8_t v) { return v >= lowest ? 255 - v : v; });
  }
  const float white = canvas.tone.white, lowest = double(threshold) * white / 255;
  MapValues(canvas, 0, canvas.tone.colours, [=](float v) { return v >= lowest ? white - v : v; });
}

void SolarizeAdd(Canvas& canvas, float levels) {
  const float middle = canvas.tone.white / 2, added = levels * (canvas.tone.white / 255);
  MapValues(canvas, 0, canvas.tone.colours, [=](float v) { return v < middle ? v + added : v; });
}

void Posterize(Canvas& canvas, int bits) {
  const uint8_t mask = 0xFF00 >> bits;
  if (HoldsLevels(canvas)) return MapBytes(canvas, [=](uint8_t v) { return v & mask; });
  MapValues(canvas, 0, canvas.tone.colours,
            [=, level = Level(canvas.tone.white), unit = canvas.tone.white / 255](float v) {
              return static_cast<float>(level(v) & mask) * unit;
            });
}

void AdjustGamma(Canvas& canvas, float gamma) {
  // A float may lie below 0, where the curve is mirrored.
  const auto curve = [=, white = canvas.tone.white](float v) {
    return std::copysign(white * std::pow(std::abs(v) / white, gamma), v);
  };
  if (!canvas.tone.eight_bit) return MapValues(canvas, 0, canvas.tone.colours, curve);
  LevelTable table;
  const Level level(canvas.tone.white);
  for (int i = 0; i < 256; ++i) table[i] = level(curve(i / level.scale));
  MapLevels(canvas, 0, canvas.tone.colours, table);
}

void AutoContrast(Canvas& canvas) {
  const Planes planes = canvas.Settle();
  for (int c = 0; c < canvas.tone.colours; ++c) {
    const auto [low, high] =
        planes[c].depth == Depth::kU8 ? Extremes<uint8_t>(planes[c]) : Extremes<float>(planes[c]);
    if (!(low < high)) continue;
    MapValues(canvas, c, c + 1,
              [low = low, scale = canvas.tone.white / (high - low)](float v) { return (v - low) * scale; });
  }
}

void Equalize(Canvas& canvas) {
  const Planes planes = canvas.Settle();
  for (int c = 0; c < canvas.tone.colours; ++c) {
    const std::array<int64_t, 256> counts = Histogram(ToLevels(planes[c], canvas.tone.white, canvas.arena()));
    const int64_t brightest = *std::find_if(counts.rbegin(), counts.rend(), [](int64_t n) { return n > 0; });
    const int64_t step = (int64_t{planes[c].width} * planes[c].height - brightest) / 255;
    if (step == 0) continue;
    LevelTable table;
    int64_t darker = step / 2;
    for (int i = 0; i < 256; darker += counts[i++]) table[i] = std::min<int64_t>(darker / step, 255);
    MapLevels(canvas, c, c + 1, table);
  }
}

}  // namespace tfpicpac
