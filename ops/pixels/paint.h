// Putting new values over an image's own: noise and erased patches.
#pragma once

#include <cstdint>
#include <vector>

#include "ops/pixels/canvas.h"

namespace tfpicpac {

void FillRect(Canvas& canvas, Rect rect, const std::vector<float>& fill);

// Uniform over the range of values, or standard normal once the image is normalised.
void FillRectWithNoise(Canvas& canvas, Rect rect, uint64_t key);

void AddGaussianNoise(Canvas& canvas, float deviation, uint64_t key);

}  // namespace tfpicpac
