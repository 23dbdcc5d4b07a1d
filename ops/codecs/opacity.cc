// Images whose last channel is opacity.
#include <algorithm>
#include <limits>
#include <type_traits>

#include "ops/codecs/codec.h"

namespace tfpicpac {
namespace {

// Returns a copy in which each colour of each pixel that is not opaque is formula(colour, opacity),
// with the opacity from 0 to 1.
template <typename Formula>
Pixels MapTranslucent(const Pixels& image, double white, Arena& arena, Formula formula) {
  const Pixels result = Pixels::Allocate(arena, image.width, image.height, image.channels, image.depth);
  VisitDepth(image.depth, [&](auto zero) {
    using T = decltype(zero);
    const int colours = image.channels - 1;
    for (int y = 0; y < image.height; ++y) {
      T* pixel = result.Row<T>(y);
      std::copy_n(image.Row<T>(y), size_t(image.width) * image.channels, pixel);
      for (int x = 0; x < image.width; ++x, pixel += image.channels) {
        if (pixel[colours] >= white) continue;
        const double opacity = std::max(0.0, pixel[colours] * (1 / white));
        for (int c = 0; c < colours; ++c) {
          const double value = formula(pixel[c], opacity);
          if constexpr (std::is_integral_v<T>) {
            pixel[c] = static_cast<T>(std::clamp<double>(value + 0.5, 0, std::numeric_limits<T>::max()));
          } else {
            pixel[c] = value;
          }
        }
      }
    }
  });
  return result;
}

}  // namespace

Pixels Unpremultiply(const Pixels& image, double white, Arena& arena) {
  return MapTranslucent(image, white, arena, [](double colour, double opacity) {
    return opacity > 0 ? colour / opacity : colour;
  });
}

Pixels LayOnWhite(const Pixels& image, double white, Arena& arena) {
  return MapTranslucent(image, white, arena, [=](double colour, double opacity) {
    return opacity > 0 ? white + (colour - white) * opacity : white;
  });
}

}  // namespace tfpicpac
