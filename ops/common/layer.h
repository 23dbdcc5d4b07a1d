// What the resampler asks of a decoder, and what it gets back.
#pragma once

#include <vector>

#include "ops/common/bytes.h"
#include "ops/common/pixels.h"

namespace tfpicpac {

// What the resampler needs of an image. Each format saves what work it can by it.
struct DecodeRequest {
  Rect region;        // in stored pixels: inside the image, and not empty
  int shrink = 1;     // a power of two: the image may come back up to this much smaller
  bool exact = true;  // the result must be one layer with a whole decode's values (then `shrink` is 1)
  bool grey = false;  // only brightness is wanted, so a colour JPEG may give its luma, even if `exact`
  Bytes seek_index;   // optional and untrusted; it changes speed, never pixels
};

// Some of an image's channels, on a grid of their own. The grid's sample (i, j) covers the stored pixels
// [j * step_x, (j + 1) * step_x) x [i * step_y, (i + 1) * step_y), and `pixels` starts at its sample (top,
// left). A layer holds every sample that touches the region, and one more on each side where the image has
// one, except in a TIFF at full size. A sample's value does not depend on the region that was asked for.
struct Layer {
  Pixels pixels;
  int left = 0, top = 0;
  int step_x = 1, step_y = 1;
};

struct Decoded {
  std::vector<Layer> layers;  // one interleaved layer, or Y, Cb and Cr
  bool ycbcr = false;         // JFIF's full-range YCbCr
};

}  // namespace tfpicpac
