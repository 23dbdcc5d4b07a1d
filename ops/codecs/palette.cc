#include "ops/codecs/palette.h"

#include <cstring>

namespace tfpicpac {
namespace {

template <int kBits>
void Unpack(const uint8_t* packed, size_t count, uint8_t* values) {
  constexpr size_t kPerByte = 8 / kBits;
  const auto value = [](uint8_t byte, size_t k) {
    return byte >> (8 - kBits * (k + 1)) & ((1 << kBits) - 1);
  };
  for (; count >= kPerByte; count -= kPerByte) {
    const uint8_t byte = *packed++;
    for (size_t k = 0; k < kPerByte; ++k) *values++ = value(byte, k);
  }
  for (size_t k = 0; k < count; ++k) values[k] = value(*packed, k);
}

}  // namespace

Palette* Palette::Black(Arena& arena) {
  Palette* palette = arena.Allocate<Palette>(1);
  for (auto& entry : palette->entries) std::memcpy(entry, "\0\0\0\xFF", 4);
  return palette;
}

Palette* Palette::Greys(int bits, Arena& arena) {
  Palette* palette = Black(arena);
  const int white = (1 << bits) - 1;
  for (int value = 0; value <= white; ++value) {
    palette->entries[value][0] = value * 255 / white;
    palette->entries[value][1] = 255;
  }
  return palette;
}

Pixels ApplyPalette(const Pixels& indices, const Palette& palette, int channels, Arena& arena) {
  const int width = indices.width;
  const Pixels image = Pixels::Allocate(arena, width, indices.height, channels, Depth::kU8);
  for (int y = 0; y < image.height; ++y) {
    const uint8_t* from = indices.Row(y);
    uint8_t* to = image.Row(y);
    if (indices.channels == 2) {
      for (int x = 0; x < width; ++x, from += 2, to += 4) {
        std::memcpy(to, palette.entries[from[0]], 3);
        to[3] = from[1];
      }
      continue;
    }
    // What a whole entry writes too much, the next pixel overwrites, or the arena's slack takes.
    for (int x = 0; x < width; ++x, to += channels) std::memcpy(to, palette.entries[from[x]], 4);
  }
  return image;
}

void UnpackBits(const uint8_t* packed, int bits, size_t count, uint8_t* values) {
  (bits == 1 ? Unpack<1> : bits == 2 ? Unpack<2> : Unpack<4>)(packed, count, values);
}

}  // namespace tfpicpac
