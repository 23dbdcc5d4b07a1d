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

// Returns the turn of hue as TurnHue takes it: in sixths, from 1 up to 7.
float Sixths(float turns) { return 6 * turns < 1 ? 6 * turns + 6 : 6 * turns; }

// Turns a pixel's hue, and keeps its highest and its lowest value. The hue is held in sixths of a turn times
// their difference, which spares a division.
void TurnHue(float& r, float& g, float& b, float sixths) {
  const float top = std::max(r, std::max(g, b)), bottom = std::min(r, std::min(g, b)), chroma = top - bottom;
  const float sector = top == r ? sixths : top == g ? sixths + 2 : sixths + 4;
  const float turned = sector * chroma + (top == r ? g - b : top == g ? b - r : r - g);
  const float hue = turned < 6 * chroma ? turned : turned - 6 * chroma;
  // A channel is at the top within one sixth of its own hue, and at the bottom beyond two.
  const auto within = [=](float value) { return std::min(std::max(value, bottom), top); };
  const float from_cyan = hue - 3 * chroma, peak = top + chroma;
  r = within(bottom - chroma + std::abs(from_cyan));
  g = within(peak - std::abs(from_cyan + chroma));
  b = within(peak - std::abs(from_cyan - chroma));
}

}  // namespace

void AdjustBrightness(Canvas& canvas, float factor) {
  if (canvas.ThenRamp(factor, 0)) return;
  MapValues(canvas, 0, canvas.tone.colours,
            [=, limit = Limit(canvas.tone)](float v) { return limit(v * factor); });
}

void AdjustContrast(Canvas& canvas, float factor) {
  const int colours = canvas.tone.colours;
  const std::vector<float> means = Means(canvas);
  const float grey = colours == 3 ? Luma(means[0], means[1], means[2])
                                  : std::accumulate(means.begin(), means.end(), 0.f) / colours;
  const float base = grey * (1 - factor);
  if (canvas.ThenRamp(factor, base)) return;
  MapValues(canvas, 0, colours,
            [=, limit = Limit(canvas.tone)](float v) { return limit(v * factor + base); });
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
  MapColours(canvas, [sixths = Sixths(turns)](float& r, float& g, float& b) { TurnHue(r, g, b, sixths); });
}

void AdjustHsv(Canvas& canvas, float turns, float saturation, float value) {
  if (!HasColour(canvas)) return AdjustBrightness(canvas, value);
  MapColours(canvas, [=, sixths = Sixths(turns), limit = Limit(canvas.tone)](float& r, float& g, float& b) {
    const float top = std::max(r, std::max(g, b)), chroma = top - std::min(r, std::min(g, b));
    TurnHue(r, g, b, sixths);
    // Each channel's distance from the top grows with both gains, until the lowest reaches 0.
    const float brighter = limit(top * value);
    const float gain =
        saturation * std::max(brighter, 0.f) / std::max(std::max(top, saturation * chroma), 1e-20f);
    r = brighter - (top - r) * gain, g = brighter - (top - g) * gain, b = brighter - (top - b) * gain;
  });
}

void ShiftRgb(Canvas& canvas, std::array<float, 3> levels) {
  if (!HasColour(canvas)) levels[0] = Luma(levels[0], levels[1], levels[2]);
  for (int c = 0; c < canvas.tone.colours; ++c) {
    const float shift = levels[c] * (canvas.tone.white / 255);
    MapValues(canvas, c, c + 1, [=, limit = Limit(canvas.tone)](float v) { return limit(v + shift); });
  }
}

void PermuteColours(Canvas& canvas, const std::vector<int>& order) {
  if (canvas.settled()) {
    Planes planes = canvas.Settle();
    for (size_t c = 0; c < order.size(); ++c) planes[c] = canvas.Settle()[order[c]];
    return canvas.Replace(std::move(planes));
  }
  float* const before = canvas.arena().Allocate<float>(order.size() * canvas.size().width);
  canvas.Then([=](const Row& row) {
    for (size_t c = 0; c < order.size(); ++c) std::copy_n(row[order[c]], row.width, before + c * row.width);
    for (size_t c = 0; c < order.size(); ++c) std::copy_n(before + c * row.width, row.width, row[c]);
  });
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
