// Changes that take each value to another by one curve, and the curves that histograms give.
//
// A level is 1/255 of white at every depth. Opacity is left alone. Formulas follow Pillow and OpenCV.
#pragma once

#include <algorithm>

#include "ops/pixels/canvas.h"

namespace tfpicpac {

void Invert(Canvas& canvas);
// Inverts values of at least `threshold` levels.
void Solarize(Canvas& canvas, float threshold);
// Adds `levels` to the values below the middle.
void SolarizeAdd(Canvas& canvas, float levels);
// Keeps the top `bits` of 8.
void Posterize(Canvas& canvas, int bits);
// Raises each value's share of white to this power.
void AdjustGamma(Canvas& canvas, float gamma);
// Stretches each channel to the full range.
void AutoContrast(Canvas& canvas);
// Flattens each channel's histogram of 256 bins.
void Equalize(Canvas& canvas);
// Does so in each of a `grid` of tiles, with no bin above `clip_limit` times the mean. Of RGB, it changes
// CIELAB's lightness.
void Clahe(Canvas& canvas, float clip_limit, Size grid);

// A value's nearest level.
struct Level {
  float scale;

  explicit Level(float white) : scale(255 / white) {}
  int operator()(float value) const {
    return static_cast<int>(std::min(std::max(0.f, value * scale), 255.f) + 0.5f);
  }
};

// Returns a plane's levels as bytes: the plane itself, if it holds bytes.
Pixels ToLevels(const Pixels& plane, float white, Arena& arena);

}  // namespace tfpicpac
