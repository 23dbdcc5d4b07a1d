// The header of a fast image, and the tiles that it lays out.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ops/codecs/formats.h"

namespace tfpicpac::fast {

// A tile's first byte.
enum class Method : uint8_t { kPackedResiduals, kZstdResiduals, kZstdValues };

constexpr int kMaxTileSide = 1024;
constexpr uint64_t kMaxTileBytes = 1 << 30;  // when decoded

struct Header {
  static constexpr uint8_t kVersion = 1;
  // Flags
  static constexpr uint8_t kAlpha = 1, kHasNoData = 2;

  char signature[4];
  uint8_t version;
  Depth depth;
  Format origin;
  uint8_t orientation;
  uint32_t width, height;
  uint32_t channels;  // as stored, before any palette
  uint16_t tile_width, tile_height;
  uint8_t flags;
  Opacity opacity;
  uint16_t black;
  float white;
  double no_data;
  uint32_t palette_entries, palette_channels;

  // Its tiles are yet to be given a size.
  static Header Of(const Stored& image, const ImageInfo& info);

  // Throws unless the header is sound, and suits a file of this size. The functions below rely on that.
  void Verify(uint64_t file_size) const;

  ImageInfo Describe() const;

  int columns() const { return (width - 1) / tile_width + 1; }
  int rows() const { return (height - 1) / tile_height + 1; }
  uint64_t pixel_bytes() const { return uint64_t{channels} * ByteSize(depth); }
  uint64_t largest_tile_bytes() const { return pixel_bytes() * Tile(0, 0).x1 * Tile(0, 0).y1; }

  Rect Tile(int row, int column) const {
    const int x = column * tile_width, y = row * tile_height;
    return {x, y, std::min<int>(x + tile_width, width), std::min<int>(y + tile_height, height)};
  }

  // Offsets in the file.
  uint64_t table_start() const { return sizeof(Header) + palette_entries * palette_channels; }
  uint64_t tiles_start() const { return table_start() + sizeof(uint32_t) * rows() * columns(); }
};

static_assert(sizeof(Header) == 48);
static_assert(static_cast<int>(Format::kRaw) == 7, "the numbers of the formats are stored, as `origin`");

// A view of some of the pixels.
inline Pixels Within(Pixels image, Rect part) {
  image.data = image.Row(part.y0) + size_t(part.x0) * image.channels * ByteSize(image.depth);
  image.width = part.width();
  image.height = part.height();
  return image;
}

}  // namespace tfpicpac::fast
