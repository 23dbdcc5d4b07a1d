// Values that a file marks as missing.
#include <algorithm>

#include "ops/codecs/formats.h"

namespace tfpicpac {
namespace {

template <typename T>
bool IsMarker(T value, T marker) {
  return value == marker || (value != value && marker != marker);
}

}  // namespace

Pixels ReplaceNoData(const Pixels& image, double no_data, int replacement, Arena& arena) {
  return VisitDepth(image.depth, [&](auto zero) {
    using T = decltype(zero);
    const std::optional<T> marker = NoDataAs<T>(no_data);
    if (!marker || *marker == static_cast<T>(replacement)) return image;
    const Pixels result = Pixels::Allocate(arena, image.width, image.height, image.channels, image.depth);
    for (int y = 0; y < image.height; ++y) {
      const T* row = image.Row<T>(y);
      std::transform(row, row + size_t(image.width) * image.channels, result.Row<T>(y),
                     [&](T value) { return IsMarker(value, *marker) ? static_cast<T>(replacement) : value; });
    }
    return result;
  });
}

}  // namespace tfpicpac
