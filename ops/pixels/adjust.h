// Changes of colour and sharpness. They leave opacity alone. Formulas follow torchvision and Pillow.
#pragma once

#include <vector>

#include "ops/pixels/canvas.h"

namespace tfpicpac {

// A factor of 1 changes nothing; 0 gives black, the mean grey, and each pixel's grey.
void AdjustBrightness(Canvas& canvas, float factor);
void AdjustContrast(Canvas& canvas, float factor);
void AdjustSaturation(Canvas& canvas, float factor);

// `turns` of the colour wheel, from -0.5 to 0.5.
void AdjustHue(Canvas& canvas, float turns);

// Keeps the top `bits` of 8.
void Posterize(Canvas& canvas, int bits);
// Inverts values of at least `share` of white.
void Solarize(Canvas& canvas, float share);
// Stretches each channel to the full range.
void AutoContrast(Canvas& canvas);
// Flattens each channel's histogram of 256 bins.
void Equalize(Canvas& canvas);

// These two act on every channel, and lift the bounds on values. The mean and deviation count in `unit`s.
void Normalize(Canvas& canvas, const std::vector<float>& mean, const std::vector<float>& deviation,
               float unit);
void Rescale(Canvas& canvas, float factor, float offset);

// Reaches `radius` pixels, or else ceil(3 * sigma), and reflects at the edges without repeating them.
void GaussianBlur(Canvas& canvas, float sigma, int radius = 0);

// A factor of 1 changes nothing, 0 gives Pillow's SMOOTH filter, and 2 sharpens. The outermost pixels stay.
void AdjustSharpness(Canvas& canvas, float factor);

}  // namespace tfpicpac
