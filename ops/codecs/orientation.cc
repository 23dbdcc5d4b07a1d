// Orientation: reading it from EXIF, and obeying it.
//
// XMP is not read. Browsers, OpenCV and so the labelling tools ignore it, and labels would miss their
// objects.
#include <utility>

#include "ops/codecs/formats.h"
#include "ops/codecs/tiff_tags.h"

namespace tfpicpac {

int ExifOrientation(Bytes exif) {
  constexpr int kOrientationTag = 274;
  while (exif.size() >= 6 && StartsWith(exif, "Exif")) exif.remove_prefix(6);
  const std::optional<TiffDirectory> directory = TiffDirectory::First({exif});
  const uint64_t value = directory ? (*directory)[kOrientationTag].Number() : 0;
  return value >= 1 && value <= 8 ? value : 1;
}

Pixels TurnUpright(const Pixels& stored, int orientation, Arena& arena) {
  if (orientation == 1) return stored;
  const ptrdiff_t size = stored.channels * ByteSize(stored.depth);
  // The stored pixel that ends up top left, and the steps in bytes to its upright neighbours.
  const uint8_t* corner = stored.data;
  ptrdiff_t right = size, down = stored.stride;
  if (orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8) {
    corner += (stored.width - 1) * right;
    right = -right;
  }
  if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7) {
    corner += (stored.height - 1) * down;
    down = -down;
  }
  int width = stored.width, height = stored.height;
  if (orientation >= 5) {
    std::swap(width, height);
    std::swap(right, down);
  }
  const Pixels upright = Pixels::Allocate(arena, width, height, stored.channels, stored.depth);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x)
      std::memcpy(upright.Row(y) + x * size, corner + y * down + x * right, size);
  }
  return upright;
}

}  // namespace tfpicpac
