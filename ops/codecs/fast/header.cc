#include "ops/codecs/fast/header.h"

#include "ops/common/fast_signature.h"

namespace tfpicpac::fast {
namespace {

// The densest that zstd can be: a block of 128 KiB in 4 bytes.
constexpr uint64_t kLargestRatio = 1 << 15;

void Require(bool is_sound, const char* field) {
  if (!is_sound) FailDamaged("the header of the fast image has an impossible ", field);
}

int CountPaletteEntries(const Pixels& indices) {
  uint8_t largest = 0;
  for (int y = 0; y < indices.height; ++y) {
    for (int x = 0; x < indices.width; ++x) largest = std::max(largest, indices.Row(y)[x * indices.channels]);
  }
  return largest + 1;
}

}  // namespace

Header Header::Of(const Stored& image, const ImageInfo& info) {
  Header header{};
  kFastSignature.copy(header.signature, sizeof header.signature);
  header.version = kVersion;
  header.depth = info.depth;
  header.origin = info.origin;
  header.orientation = info.orientation;
  header.width = info.width;
  header.height = info.height;
  header.channels = image.pixels.channels;
  header.flags = (info.alpha ? kAlpha : 0) | (info.no_data ? kHasNoData : 0);
  header.opacity = info.opacity;
  header.black = image.black;
  header.white = info.white;
  header.no_data = info.no_data.value_or(0);
  if (image.palette) {
    header.palette_entries = CountPaletteEntries(image.pixels);
    header.palette_channels = info.channels;
  }
  return header;
}

void Header::Verify(uint64_t file_size) const {
  if (version > kVersion) {
    Fail(ErrorKind::kBadData, "the fast image has version ", +version, " and this release reads up to ",
         +kVersion, "; upgrade tfpicpac");
  }
  Require(version == kVersion, "version");
  Require(depth <= Depth::kF64, "type");
  Require(origin < Format::kFast, "origin");
  Require(orientation >= 1 && orientation <= 8, "orientation");
  Require(CheckedSide(width) > 0 && CheckedSide(height) > 0, "size");
  Require(channels > 0 && pixel_bytes() <= kMaxTileBytes, "number of channels");
  Require(std::min(tile_width, tile_height) > 0 && std::max(tile_width, tile_height) <= kMaxTileSide &&
              largest_tile_bytes() <= kMaxTileBytes,
          "size of tile");
  Require(flags <= (kAlpha | kHasNoData), "flag");
  Require(std::isfinite(white) && white >= 0, "white");
  if (palette_entries > 0 || palette_channels > 0) {
    const bool suits_indices = channels == 1 || (channels == 2 && palette_channels == 4);
    Require(palette_entries >= 1 && palette_entries <= 256 && palette_channels >= 1 &&
                palette_channels <= 4 && depth == Depth::kU8 && suits_indices,
            "palette");
  }
  Require(opacity <= Opacity::kPremultiplied, "opacity");
  Require(flags & kAlpha ? Describe().channels > 1 : opacity == Opacity::kUnstated, "opacity");
  if (tiles_start() > file_size || uint64_t{width} * height > file_size * kLargestRatio / pixel_bytes()) {
    FailDamaged("the fast image ends early: ", file_size, " bytes cannot hold ", width, "x", height,
                " pixels");
  }
}

ImageInfo Header::Describe() const {
  ImageInfo info;
  info.format = Format::kFast;
  info.width = width;
  info.height = height;
  info.channels = palette_channels > 0 ? palette_channels : channels;
  info.alpha = flags & kAlpha;
  info.depth = depth;
  info.orientation = orientation;
  info.opacity = opacity;
  info.white = white;
  if (flags & kHasNoData) info.no_data = no_data;
  info.origin = origin;
  return info;
}

}  // namespace tfpicpac::fast
