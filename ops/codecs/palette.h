// Images of one small number a pixel: palette indices, and grey of fewer than 8 bits.
#pragma once

#include <cstdint>

#include "ops/common/pixels.h"

namespace tfpicpac {

// The channels of the decoded pixel for each stored value.
struct Palette {
  uint8_t entries[256][4];

  // Opaque black throughout, which is what an index past the file's own palette shows.
  static Palette* Black(Arena& arena);
  // Opaque grey and alpha: the values of this many bits, stretched to 0-255.
  static Palette* Greys(int bits, Arena& arena);
};

// If `indices` has a second channel, that is alpha, and `channels` is 4.
Pixels ApplyPalette(const Pixels& indices, const Palette& palette, int channels, Arena& arena);

// Gives each of `count` values of 1, 2 or 4 bits, packed from the high bit, a byte of its own.
void UnpackBits(const uint8_t* packed, int bits, size_t count, uint8_t* values);

}  // namespace tfpicpac
