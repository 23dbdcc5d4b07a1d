// EXIF orientation: reading the tag, and obeying it.
#include <algorithm>
#include <utility>

#include "ops/codecs/formats.h"

namespace tfpicpac {

int ExifOrientation(Bytes exif) {
  constexpr int kOrientationTag = 274, kShort = 3, kLong = 4;
  constexpr size_t kEntrySize = 12;
  while (exif.size() >= 6 && StartsWith(exif, "Exif")) exif.remove_prefix(6);
  const bool big = StartsWith(exif, "MM");
  if (exif.size() < 8 || !(big || StartsWith(exif, "II"))) return 1;
  const auto load16 = [&](size_t at) { return big ? LoadBig16(&exif[at]) : Load<uint16_t>(&exif[at]); };
  const auto load32 = [&](size_t at) { return big ? LoadBig32(&exif[at]) : Load<uint32_t>(&exif[at]); };
  const size_t directory = load32(4);
  if (directory + 2 > exif.size()) return 1;
  const size_t end = std::min(directory + 2 + load16(directory) * kEntrySize, exif.size());
  for (size_t entry = directory + 2; entry + kEntrySize <= end; entry += kEntrySize) {
    if (load16(entry) != kOrientationTag) continue;
    const int type = load16(entry + 2);
    const uint32_t value = type == kShort ? load16(entry + 8) : type == kLong ? load32(entry + 8) : 0;
    return value >= 1 && value <= 8 ? value : 1;
  }
  return 1;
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
