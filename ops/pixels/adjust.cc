#include "ops/pixels/adjust.h"

#include <array>
#include <cmath>
#include <numeric>

#include "ops/common/error.h"
#include "ops/pixels/pointwise.h"

namespace tfpicpac {
namespace {

// Whether there is colour to change: grey has none, and other bands are not red, green and blue.
bool HasColour(const Canvas& canvas) {
  const int colours = canvas.tone.colours;
  if (colours != 1 && colours != 3) {
    Fail(ErrorKind::kBadArgument, "saturation, hue and grey need RGB, but the image has ", colours,
         " bands; use only brightness and contrast");
  }
  return colours == 3;
}

// In eight running sums, which any instruction set adds up in the same order.
double Sum(const float* values, int count) {
  std::array<float, 8> sums;
  const int whole = count / 8 * 8;
  Vectorized([=, &sums] {
    std::array<float, 8> lanes{};
    for (int x = 0; x < whole; x += 8) {
#pragma GCC unroll 1
      for (int k = 0; k < 8; ++k) lanes[k] += values[x + k];
    }
    sums = lanes;
  });
  return std::accumulate(values + whole, values + count, std::accumulate(sums.begin(), sums.end(), 0.0));
}

// The mean of the finite values, or 0.
float FiniteMean(const Canvas& canvas, int channel) {
  double sum = 0, count = 0;
  canvas.ForEachRow([&](const Row& row) {
    for (int x = 0; x < row.width; ++x) {
      if (!std::isfinite(row[channel][x])) continue;
      sum += row[channel][x];
      ++count;
    }
  });
  return count ? sum / count : 0;
}

// The mean of each colour. Taking it from 64 to 127 rows, spread over the image, spares running the queued
// work twice on all the others. On photos it is then within a level or so of the mean of all rows.
std::vector<float> Means(const Canvas& canvas) {
  const int height = canvas.size().height, step = std::max(height / 64, 1);
  std::vector<double> sums(canvas.tone.colours);
  canvas.ForEachRow(
      [&](const Row& row) {
        const int rows = std::min(step, height - row.y / step * step);  // that this one stands for
        for (size_t c = 0; c < sums.size(); ++c) sums[c] += rows * Sum(row[c], row.width);
      },
      step);
  for (size_t c = 0; c < sums.size(); ++c) {
    sums[c] =
        std::isfinite(sums[c]) ? sums[c] / (double(height) * canvas.size().width) : FiniteMean(canvas, c);
  }
  return {sums.begin(), sums.end()};
}

template <typename Use>
void ForEachValue(const Pixels& plane, Use use) {
  for (int y = 0; y < plane.height; ++y) {
    if (plane.depth == Depth::kU8) {
      std::for_each(plane.Row(y), plane.Row(y) + plane.width, std::ref(use));
    } else {
      std::for_each(plane.Row<float>(y), plane.Row<float>(y) + plane.width, std::ref(use));
    }
  }
}

// A value's level on the 0-255 scale.
struct Level {
  float scale;

  explicit Level(const Tone& tone) : scale(255 / tone.white) {}
  int operator()(float value) const {
    return static_cast<int>(std::min(std::max(0.f, value * scale), 255.f) + 0.5f);
  }
};

}  // namespace

void AdjustBrightness(Canvas& canvas, float factor) {
  MapValues(canvas, 0, canvas.tone.colours,
            [=, limit = Limit(canvas.tone)](float v) { return limit(v * factor); });
}

void AdjustContrast(Canvas& canvas, float factor) {
  const int colours = canvas.tone.colours;
  const std::vector<float> means = Means(canvas);
  const float grey = colours == 3 ? Luma(means[0], means[1], means[2])
                                  : std::accumulate(means.begin(), means.end(), 0.f) / colours;
  MapValues(canvas, 0, colours, [=, limit = Limit(canvas.tone), base = grey * (1 - factor)](float v) {
    return limit(v * factor + base);
  });
}

void AdjustSaturation(Canvas& canvas, float factor) {
  if (!HasColour(canvas)) return;
  MapColours(canvas, [=, limit = Limit(canvas.tone)](float& r, float& g, float& b) {
    const float base = Luma(r, g, b) * (1 - factor);
    r = limit(r * factor + base), g = limit(g * factor + base), b = limit(b * factor + base);
  });
}

void AdjustHue(Canvas& canvas, float turns) {
  if (!HasColour(canvas)) return;
  MapColours(canvas, [shift = 6 * turns](float& r, float& g, float& b) {
    const float top = std::max(r, std::max(g, b)), chroma = top - std::min(r, std::min(g, b));
    const float sector = top == r ? 0 : top == g ? 2 : 4, slope = top == r ? g - b : top == g ? b - r : r - g;
    const float hue = sector + slope / std::max(chroma, 1e-20f) + shift;  // in sixths of a turn, from -4 to 8
    // A channel is at `top` within one sixth of its own hue, and lowest beyond two.
    const auto channel = [=](float own) {
      const float apart = std::abs(hue - own), around = std::min(apart, std::abs(apart - 6));
      return top - chroma * std::min(std::max(around - 1, 0.f), 1.f);
    };
    r = channel(0), g = channel(2), b = channel(4);
  });
}

void Posterize(Canvas& canvas, int bits) {
  MapValues(canvas, 0, canvas.tone.colours,
            [level = Level(canvas.tone), mask = 0xFF00 >> bits, unit = canvas.tone.white / 255](float v) {
              return static_cast<float>(level(v) & mask) * unit;
            });
}

void Solarize(Canvas& canvas, float share) {
  MapValues(canvas, 0, canvas.tone.colours,
            [=, white = canvas.tone.white](float v) { return v >= share * white ? white - v : v; });
}

void AutoContrast(Canvas& canvas) {
  const Planes planes = canvas.Settle();
  for (int c = 0; c < canvas.tone.colours; ++c) {
    float low = Limit::kInfinity, high = -Limit::kInfinity;
    ForEachValue(planes[c], [&](auto v) {
      if (sizeof v > 1 && !std::isfinite(v)) return;
      low = std::min<float>(low, v);
      high = std::max<float>(high, v);
    });
    if (!(low < high)) continue;
    MapValues(canvas, c, c + 1,
              [low, scale = canvas.tone.white / (high - low)](float v) { return (v - low) * scale; });
  }
}

void Equalize(Canvas& canvas) {
  const Planes planes = canvas.Settle();
  const Level level(canvas.tone);
  for (int c = 0; c < canvas.tone.colours; ++c) {
    std::array<int64_t, 256> counts{};
    ForEachValue(planes[c], [&](auto v) { ++counts[sizeof v == 1 ? int(v) : level(v)]; });
    const int64_t brightest = *std::find_if(counts.rbegin(), counts.rend(), [](int64_t n) { return n > 0; });
    const int64_t step = (int64_t{planes[c].width} * planes[c].height - brightest) / 255;
    if (step == 0) continue;
    float* table = canvas.arena().Allocate<float>(256);
    int64_t darker = step / 2;
    for (int i = 0; i < 256; darker += counts[i++])
      table[i] = std::min<int64_t>(darker / step, 255) / level.scale;
    MapValues(canvas, c, c + 1, [=](float v) { return table[level(v)]; });
  }
}

void Normalize(Canvas& canvas, const std::vector<float>& mean, const std::vector<float>& deviation,
               float unit) {
  const int channels = canvas.channels();
  CheckPerChannel(mean, channels, "Normalize's mean");
  CheckPerChannel(deviation, channels, "Normalize's std");
  Standard* standards = canvas.arena().Allocate<Standard>(channels);
  for (int c = 0; c < channels; ++c) {
    standards[c] = {ForChannel(mean, c) * unit, 1 / (ForChannel(deviation, c) * unit)};
  }
  canvas.ThenStandardise(standards);
  canvas.tone.bounded = canvas.tone.eight_bit = false;
  canvas.tone.normalized = true;
}

void Rescale(Canvas& canvas, float factor, float offset) {
  MapValues(canvas, 0, canvas.channels(), [=](float v) { return v * factor + offset; });
  canvas.tone.bounded = canvas.tone.eight_bit = false;
}

}  // namespace tfpicpac
