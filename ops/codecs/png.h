// A PNG's header, and the two ways to get at its rows.
#pragma once

#include <optional>

#include "ops/common/bytes.h"
#include "ops/common/pixels.h"

namespace tfpicpac {

struct Png {
  static constexpr size_t kSignatureSize = 8, kChunkOverhead = 12;

  Bytes file;
  int width = 0, height = 0, bits = 0;
  int samples = 0;  // stored for each pixel
  bool indexed = false;
  Bytes palette, transparency, exif;

  size_t BytesOf(int pixels) const { return (static_cast<size_t>(pixels) * samples * bits + 7) / 8; }
  size_t row_size() const { return BytesOf(width); }
};

Png ParsePng(Bytes file);

// Text and colour profiles are never read, and tools that edit them often leave a wrong CRC. Any other chunk
// with one might have been needed.
inline bool IsCrcIgnored(Bytes type) {
  return type == "tEXt" || type == "zTXt" || type == "iTXt" || type == "iCCP";
}

// Both give the rows as they were before filtering: packed, big-endian and without gaps.

// Reads any PNG, and says what is wrong with a damaged one.
Pixels ReadRowsWithLibpng(const Png& png, Arena& arena);

// Several times as fast. Gives at least the first `height` rows and `width` columns, or nothing if the file
// is interlaced, damaged or at all odd.
std::optional<Pixels> ReadRowsQuickly(const Png& png, int width, int height, Arena& arena);

// `rows` has no gaps, and starts with the filtered data: every `spacing` bytes, a filter's number and at
// least `rows.stride` bytes. Replaces that with the rows themselves, or gives false if a filter is unknown.
// `pixel_size` is the distance in bytes to a value's left neighbour.
bool UnfilterPng(const Pixels& rows, size_t spacing, int pixel_size, Arena& arena);

}  // namespace tfpicpac
