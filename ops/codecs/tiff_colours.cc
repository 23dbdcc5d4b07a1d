// CMYK and Lab as RGB, without a colour profile. libtiff reads only some of their layouts, drops their
// opacity, and leaves Lab's white yellow.
#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "ops/codecs/tiff.h"

namespace tfpicpac {
namespace {

template <typename T>
uint8_t HighByte(T value) {
  return value >> 8 * (sizeof(T) - 1);
}

template <typename T>
void CmykToRgb(const T* inks, uint8_t* rgb) {
  for (int c = 0; c < 3; ++c) rgb[c] = (255 - HighByte(inks[c])) * (255 - HighByte(inks[3])) / 255;
}

// a* and b* are signed in TIFF's own encoding, and offset by half their range in the ICC's.
template <typename T>
void LabToRgb(const T* lab, bool offset, uint8_t* rgb) {
  // From XYZ under D50, which is Lab's white, to linear sRGB, with Bradford's adaptation.
  constexpr float kD50[] = {0.96422f, 1, 0.82521f};
  constexpr float kToRgb[3][3] = {{3.1338561f, -1.6168667f, -0.4906146f},
                                  {-0.9787684f, 1.9161415f, 0.0334540f},
                                  {0.0719453f, -0.2289914f, 1.4052427f}};
  constexpr float kUnit = sizeof(T) == 1 ? 1 : 256, kKnee = 6.f / 29;
  const auto chroma = [=](T value) {
    return offset ? value / kUnit - 128 : static_cast<std::make_signed_t<T>>(value) / kUnit;
  };
  const float y = (100.f * lab[0] / std::numeric_limits<T>::max() + 16) / 116;
  float xyz[] = {y + chroma(lab[1]) / 500, y, y - chroma(lab[2]) / 200};
  for (int k = 0; k < 3; ++k) {
    const float root = xyz[k];
    xyz[k] = kD50[k] * (root > kKnee ? root * root * root : 3 * kKnee * kKnee * (root - 4.f / 29));
  }
  for (int c = 0; c < 3; ++c) {
    const float light =
        std::clamp(kToRgb[c][0] * xyz[0] + kToRgb[c][1] * xyz[1] + kToRgb[c][2] * xyz[2], 0.f, 1.f);
    const float value = light <= 0.0031308f ? 12.92f * light : 1.055f * std::pow(light, 1 / 2.4f) - 0.055f;
    rgb[c] = static_cast<uint8_t>(255 * value + 0.5f);
  }
}

template <typename T>
void ConvertColours(const Pixels& from, const TiffPage& page, const Pixels& to) {
  for (int y = 0; y < from.height; ++y) {
    const T* pixel = from.Row<T>(y);
    uint8_t* rgb = to.Row(y);
    for (int x = 0; x < from.width; ++x, pixel += from.channels, rgb += to.channels) {
      if (page.colours == TiffColours::kCmyk) {
        CmykToRgb(pixel, rgb);
      } else {
        LabToRgb(pixel, page.photometric == PHOTOMETRIC_ICCLAB, rgb);
      }
      if (page.alpha) rgb[3] = HighByte(pixel[from.channels - 1]);
    }
  }
}

}  // namespace

Pixels TiffColoursToRgb(const Pixels& samples, const TiffPage& page, Arena& arena) {
  const Pixels rgb = Pixels::Allocate(arena, samples.width, samples.height, 3 + page.alpha, Depth::kU8);
  (page.bits == 8 ? ConvertColours<uint8_t> : ConvertColours<uint16_t>)(samples, page, rgb);
  return rgb;
}

}  // namespace tfpicpac
