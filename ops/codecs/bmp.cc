// Windows and OS/2 bitmaps: palettes of 1 to 8 bits, run lengths, and 16 to 32 bits with or without masks.
#include <algorithm>
#include <cstdlib>

#include "ops/codecs/formats.h"

namespace tfpicpac {
namespace {

enum Compression { kUncompressed, kRuns8, kRuns4, kMasks, kAlphaMasks = 6 };

struct Bmp {
  int width, height, bits;
  bool top_down, runs;
  uint32_t masks[4] = {0xFF0000, 0xFF00, 0xFF, 0};  // red, green, blue, alpha
  Palette palette;
  bool grey = false;
  Bytes data;
};

Bmp Parse(Bytes bytes) {
  const auto field = [&](size_t at) {
    if (at + 4 > bytes.size()) FailDamaged("BMP data ends inside the header");
    return Load<int32_t>(&bytes[at]);
  };
  const int header = field(14);
  const bool old = header == 12;
  if (!old && (header < 40 || header > 124)) FailDamaged("the BMP header is corrupt");
  Bmp bmp{};
  const int64_t height = old ? field(18) >> 16 & 0xFFFF : field(22);
  bmp.width = CheckedSide(old ? field(18) & 0xFFFF : field(18));
  bmp.height = CheckedSide(std::abs(height));
  bmp.top_down = height < 0;
  const int bits = bmp.bits = field(old ? 22 : 26) >> 16, compression = old ? kUncompressed : field(30);
  bmp.runs = (compression == kRuns8 && bits == 8) || (compression == kRuns4 && bits == 4);
  const bool masked = (compression == kMasks || compression == kAlphaMasks) && bits >= 16;
  if (!(bits == 24 || (bits > 0 && bits <= 32 && !(bits & (bits - 1)))) ||
      !(compression == kUncompressed || bmp.runs || masked)) {
    FailUnsupported("a BMP of ", bits, " bits with compression ", compression);
  }
  for (int c = 0; c < 3 && bits == 16; ++c) bmp.masks[c] = 0x7C00 >> 5 * c;
  for (int c = 0; c < 3 && masked; ++c) bmp.masks[c] = field(54 + 4 * c);
  if (masked && (header >= 56 || compression == kAlphaMasks)) bmp.masks[3] = field(66);

  size_t start = 14 + header;
  if (bits <= 8) {
    const int stated = old ? 0 : field(46), entry_size = old ? 3 : 4;
    int count = stated > 0 && stated <= 256 ? stated : 1 << bits;
    // A short palette need not be announced: it ends where the pixels start.
    if (field(10) > 14 + header) count = std::min(count, (field(10) - 14 - header) / entry_size);
    bmp.grey = true;
    for (int i = 0; i < count; ++i, start += entry_size) {
      uint8_t* entry = bmp.palette.entries[i];
      for (int c = 0; c < 3; ++c) entry[c] = field(start) >> 8 * (2 - c);
      bmp.grey &= entry[0] == entry[1] && entry[1] == entry[2];
    }
  }
  if (field(10) > 14 + header) start = field(10);
  bmp.data = bytes.substr(std::min(start, bytes.size()));
  return bmp;
}

// Pixels that the runs pass over are index 0; those past the end of a row are dropped.
void ExpandRuns(const Bmp& bmp, const Pixels& to) {
  std::memset(to.data, 0, to.stride * to.height);
  size_t at = 0;
  int x = 0, y = 0;
  const auto next = [&]() -> int {
    if (at == bmp.data.size()) FailDamaged("BMP data ends at row ", y, " of ", to.height);
    return Data(bmp.data)[at++];
  };
  while (y < to.height && !(y == to.height - 1 && x == to.width)) {
    const int repeats = next();
    int byte = next();
    if (!repeats && byte == 1) return;
    if (!repeats && byte <= 2) {
      x = byte ? std::min(x + next(), to.width) : 0;
      y += byte ? next() : 1;
      continue;
    }
    uint8_t* row = to.Row(bmp.top_down ? y : to.height - 1 - y);
    for (int i = 0, count = repeats ? repeats : byte; i < count; ++i) {
      if (!repeats && (bmp.bits == 8 || i % 2 == 0)) byte = next();
      if (x < to.width) row[x++] = bmp.bits == 8 ? byte : i % 2 ? byte & 15 : byte >> 4;
    }
    if (at % 2) next();
  }
}

void ExtractChannel(const uint8_t* from, int size, uint32_t mask, int width, int channels, uint8_t* to) {
  const int shift = mask ? __builtin_ctz(mask) : 0;
  const uint32_t white = std::max(mask >> shift, 1u);
  for (int x = 0; x < width; ++x, from += size, to += channels) {
    uint32_t pixel = from[0] | from[1] << 8;
    for (int k = 2; k < size; ++k) pixel |= uint32_t{from[k]} << 8 * k;
    const uint64_t value = (pixel & mask) >> shift;
    *to = white == 255 ? value : value * 255 / white;
  }
}

// Many writers declare an alpha channel and leave it 0 throughout. Browsers show those files as opaque.
void MendUnusedAlpha(const Pixels& rgba) {
  const size_t size = rgba.stride * rgba.height;
  for (size_t at = 3; at < size; at += 4) {
    if (rgba.data[at]) return;
  }
  for (size_t at = 3; at < size; at += 4) rgba.data[at] = 255;
}

}  // namespace

ImageInfo ProbeBmp(Bytes bytes) {
  const Bmp bmp = Parse(bytes);
  return GreyOrRgb(bmp.width, bmp.height, bmp.grey ? 1 : bmp.masks[3] ? 4 : 3);
}

Stored ReadBmp(Bytes bytes, const ImageInfo& info, Arena& arena) {
  const Bmp bmp = Parse(bytes);
  const size_t row_size = (static_cast<size_t>(bmp.width) * bmp.bits + 7) / 8,
               stride = (row_size + 3) / 4 * 4;
  if (!bmp.runs && stride * (bmp.height - 1) + row_size > bmp.data.size())
    FailTooShort("BMP", bytes, bmp.width, bmp.height);
  const Pixels to =
      Pixels::Allocate(arena, bmp.width, bmp.height, bmp.bits <= 8 ? 1 : info.channels, Depth::kU8);
  if (bmp.runs) ExpandRuns(bmp, to);
  for (int y = 0; y < to.height && !bmp.runs; ++y) {
    const uint8_t* from = Data(bmp.data) + stride * (bmp.top_down ? y : to.height - 1 - y);
    if (bmp.bits < 8) UnpackBits(from, bmp.bits, to.width, to.Row(y));
    if (bmp.bits == 8) std::memcpy(to.Row(y), from, to.width);
    for (int c = 0; c < to.channels && bmp.bits > 8; ++c)
      ExtractChannel(from, bmp.bits / 8, bmp.masks[c], to.width, to.channels, to.Row(y) + c);
  }
  if (to.channels == 4) MendUnusedAlpha(to);
  return {to, bmp.bits <= 8 ? &(*arena.Allocate<Palette>(1) = bmp.palette) : nullptr};
}

}  // namespace tfpicpac
