// Changes that mix a pixel with its neighbours. They leave opacity alone.
//
// Blurs reflect at the edges without repeating them, as OpenCV's do. A `side` is odd, and at most 255.
#pragma once

#include <vector>

#include "ops/pixels/canvas.h"

namespace tfpicpac {

// Reaches `radius` pixels, or else ceil(3 * sigma).
void GaussianBlur(Canvas& canvas, float sigma, int radius = 0);

// The mean of the square around each pixel.
void BoxBlur(Canvas& canvas, int side);

struct Offset {
  int x, y;

  bool operator==(Offset other) const { return x == other.x && y == other.y; }
};

// The mean of the pixels at up to 255 offsets from each.
void AverageAt(Canvas& canvas, const std::vector<Offset>& offsets);

// The median of the square around each pixel. Its side is at most 127, and it repeats the edges.
void MedianBlur(Canvas& canvas, int side);

// A factor of 1 changes nothing, 0 gives Pillow's SMOOTH filter, and 2 sharpens. The outermost pixels stay.
void AdjustSharpness(Canvas& canvas, float factor);

// Encodes and decodes RGB as a colour JPEG, or any other channels as a grey one each.
void CompressAsJpeg(Canvas& canvas, int quality);

}  // namespace tfpicpac
