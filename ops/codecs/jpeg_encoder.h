// Writing a JPEG, with libjpeg.
#pragma once

#include <string>

#include "ops/common/pixels.h"

namespace tfpicpac {

// Takes 8-bit grey or RGB, and halves the chroma in both directions, as Pillow and OpenCV do by default.
// Throws if a side is longer than the format allows.
std::string EncodeJpeg(const Pixels& image, int quality);

}  // namespace tfpicpac
