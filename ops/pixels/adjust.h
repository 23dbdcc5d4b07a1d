// Changes of colour. They leave opacity alone. Formulas follow torchvision and Pillow.
#pragma once

#include <array>
#include <vector>

#include "ops/pixels/canvas.h"

namespace tfpicpac {

// A factor of 1 changes nothing; 0 gives black, the mean grey, and each pixel's grey.
void AdjustBrightness(Canvas& canvas, float factor);
void AdjustContrast(Canvas& canvas, float factor);
void AdjustSaturation(Canvas& canvas, float factor);

// `turns` of the colour wheel, from -0.5 to 0.5.
void AdjustHue(Canvas& canvas, float turns);

// Turns the hue, and multiplies HSV's saturation and value.
void AdjustHsv(Canvas& canvas, float turns, float saturation, float value);

// Adds levels of 255 to red, green and blue. Grey gets their luma.
void ShiftRgb(Canvas& canvas, std::array<float, 3> levels);

// Colour c becomes what colour order[c] was.
void PermuteColours(Canvas& canvas, const std::vector<int>& order);

// These two act on every channel, and lift the bounds on values. The mean and deviation count in `unit`s.
void Normalize(Canvas& canvas, const std::vector<float>& mean, const std::vector<float>& deviation,
               float unit);
void Rescale(Canvas& canvas, float factor, float offset);

}  // namespace tfpicpac
