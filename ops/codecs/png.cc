// PNG: the chunks that give the values their meaning. A probe starts no library. Gamma and colour profiles
// are ignored.
#include "ops/codecs/png.h"

#include <utility>

#include "ops/codecs/formats.h"
#include "ops/common/simd.h"

namespace tfpicpac {
namespace {

constexpr size_t kMaxDeflateRatio = 1032;

void ParseHeader(Bytes header, Png& png) {
  constexpr int kSamples[] = {1, 0, 3, 1, 2, 0, 4};
  png.width = CheckedSide(LoadBig32(&header[0]));
  png.height = CheckedSide(LoadBig32(&header[4]));
  png.bits = Data(header)[8];
  const int colour_type = Data(header)[9];
  png.indexed = colour_type == 3;
  png.samples = colour_type <= 6 ? kSamples[colour_type] : 0;
  const bool packed = png.bits == 1 || png.bits == 2 || png.bits == 4;
  if (!png.samples || !(png.bits == 8 || (png.bits == 16 && !png.indexed) || (packed && png.samples == 1))) {
    FailDamaged("the PNG header is corrupt: colour type ", colour_type, " with ", png.bits, " bits");
  }
}

const Palette* PaletteOf(const Png& png, Arena& arena) {
  if (png.indexed) {
    Palette* palette = Palette::Black(arena);
    for (size_t i = 0; i < 256; ++i) {
      if (i < png.palette.size() / 3) std::memcpy(palette->entries[i], &png.palette[3 * i], 3);
      if (i < png.transparency.size()) palette->entries[i][3] = png.transparency[i];
    }
    return palette;
  }
  if (png.samples > 1 || png.bits == 16 || (png.bits == 8 && png.transparency.empty())) return nullptr;
  Palette* greys = Palette::Greys(png.bits, arena);
  if (!png.transparency.empty()) greys->entries[Data(png.transparency)[1] & ((1 << png.bits) - 1)][1] = 0;
  return greys;
}

// Adds an alpha channel in which the one colour that `key` names is transparent.
template <typename T>
Pixels ApplyKey(const Pixels& from, Bytes key, Arena& arena) {
  const int channels = from.channels;
  T transparent[3];
  for (int c = 0; c < channels; ++c) transparent[c] = LoadBig16(&key[2 * c]);
  const Pixels to = Pixels::Allocate(arena, from.width, from.height, channels + 1, from.depth);
  for (int y = 0; y < from.height; ++y) {
    const T* pixel = from.Row<T>(y);
    T* out = to.Row<T>(y);
    for (int x = 0; x < from.width; ++x, pixel += channels) {
      bool matches = true;
      for (int c = 0; c < channels; ++c) matches &= (*out++ = pixel[c]) == transparent[c];
      *out++ = matches ? 0 : static_cast<T>(~0);
    }
  }
  return to;
}

}  // namespace

Png ParsePng(Bytes bytes) {
  Png png;
  png.file = bytes;
  bool seen_pixels = false;
  for (size_t at = Png::kSignatureSize; at + 8 <= bytes.size();) {
    const size_t length = LoadBig32(&bytes[at]);
    const Bytes type = bytes.substr(at + 4, 4), data = bytes.substr(at + 8, length);
    if (at == Png::kSignatureSize) {
      if (type == "CgBI") FailUnsupported("Apple's CgBI variant of PNG");
      if (type != "IHDR" || data.size() != 13) break;
      ParseHeader(data, png);
    }
    if (type == "IEND") break;
    if (type == "IDAT") seen_pixels = true;
    if (type == "PLTE" && !seen_pixels) png.palette = data;
    if (type == "tRNS" && !seen_pixels) png.transparency = data;
    if (type == "eXIf") png.exif = data;
    at += length + Png::kChunkOverhead;
  }
  if (!seen_pixels) FailDamaged("PNG data ends or is corrupt inside the header");
  const bool has_key = png.samples % 2 == 1 && png.transparency.size() == 2u * png.samples;
  if (!png.indexed && !has_key) png.transparency = {};
  return png;
}

ImageInfo ProbePng(Bytes bytes) {
  const Png png = ParsePng(bytes);
  const int channels = (png.indexed ? 3 : png.samples) + !png.transparency.empty();
  ImageInfo info = GreyOrRgb(png.width, png.height, channels);
  info.depth = png.bits == 16 ? Depth::kU16 : Depth::kU8;
  info.orientation = ExifOrientation(png.exif);
  return info;
}

Stored ReadPng(Bytes bytes, const ImageInfo& info, Arena& arena) {
  return ReadPngPart(bytes, info, {0, 0, info.width, info.height}, arena);
}

Stored ReadPngPart(Bytes bytes, const ImageInfo& info, Rect part, Arena& arena) {
  const Png png = ParsePng(bytes);
  if (png.row_size() * png.height / kMaxDeflateRatio > bytes.size()) {
    FailTooShort("PNG", bytes, png.width, png.height);
  }
  const std::optional<Pixels> fast = ReadRowsQuickly(png, part.x1, part.y1, arena);
  const Pixels rows = fast ? *fast : ReadRowsWithLibpng(png, arena);

  if (png.bits < 8) part.x0 -= part.x0 % 8;  // to the start of a byte
  Pixels pixels{rows.Row(part.y0) + png.BytesOf(part.x0),
                rows.stride,
                part.width(),
                part.height(),
                png.samples,
                info.depth};
  if (png.bits < 8) {
    const Pixels packed =
        std::exchange(pixels, Pixels::Allocate(arena, pixels.width, pixels.height, 1, Depth::kU8));
    for (int y = 0; y < pixels.height; ++y) UnpackBits(packed.Row(y), png.bits, pixels.width, pixels.Row(y));
  } else if (png.bits == 16) {
    Vectorized([pixels, count = pixels.row_bytes() / 2] {
      for (int y = 0; y < pixels.height; ++y) {
        uint16_t* values = pixels.Row<uint16_t>(y);
        for (size_t i = 0; i < count; ++i) values[i] = __builtin_bswap16(values[i]);
      }
    });
  }
  const Palette* palette = PaletteOf(png, arena);
  if (!palette && !png.transparency.empty()) {
    pixels = (png.bits == 16 ? ApplyKey<uint16_t> : ApplyKey<uint8_t>)(pixels, png.transparency, arena);
  }
  return {pixels, palette, 0, part.x0, part.y0};
}

}  // namespace tfpicpac
