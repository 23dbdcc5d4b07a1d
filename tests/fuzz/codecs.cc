// Any bytes as an image, through every function of codec.h. A PNG is tried again with its CRCs put right, as
// a forger's would be.
#include <libdeflate.h>

#include <string>

#include "ops/codecs/formats.h"
#include "ops/codecs/png.h"
#include "ops/common/simd.h"
#include "tests/fuzz/changing_memory.h"
#include "tests/fuzz/require.h"

namespace tfpicpac::fuzz {
namespace {

constexpr int64_t kMaxPixels = 1 << 17;

bool IsPartOf(const Pixels& part, const Pixels& whole, int left = 0, int top = 0) {
  const size_t pixel = whole.channels * ByteSize(whole.depth);
  for (int y = 0; y < part.height; ++y) {
    if (std::memcmp(part.Row(y), whole.Row(top + y) + left * pixel, part.width * pixel)) return false;
  }
  return true;
}

void Decodes(Bytes file) {
  Arena arena;
  const ImageInfo info = Probe(file, kMaxPixels);
  const Pixels image = Decode(file, info, arena);
  Require(image.width == info.width && image.height == info.height && image.channels == info.channels &&
              image.depth == info.depth,
          "the pixels are what the probe promised");
  TurnUpright(image, info.orientation, arena);

  DecodeRequest request;
  request.region = {info.width / 3, info.height / 4, info.width - info.width / 4, info.height / 2 + 1};
  const Layer layer = DecodeRegion(file, info, request, arena).layers[0];
  // libjpeg and libtiff's codecs promise nothing about the values that damaged data gives.
  const bool defined = info.format != Format::kJpeg && info.format != Format::kTiff;
  Require(IsPartOf(layer.pixels, image, layer.left, layer.top) || !defined, "a region is part of the whole");

  const Pixels mask = DecodeMask(file, info, arena);
  Require(mask.width == info.width && mask.height == info.height && mask.channels == 1 &&
              mask.depth == info.depth,
          "a mask has one value for each pixel");
}

void ReadersAgree(Bytes file) {
  Arena arena;
  Probe(file, kMaxPixels);
  const Png png = ParsePng(file);
  const std::optional<Pixels> fast = ReadRowsQuickly(png, png.width, png.height, arena);
  if (!fast) return;
  const Pixels slow = ReadRowsWithLibpng(png, arena);
  const int padding =
      (1 << (-png.width * png.samples * png.bits & 7)) - 1;  // bits that libpng does not write
  for (const Pixels& rows : {*fast, slow}) {
    for (int y = 0; y < rows.height; ++y) rows.Row(y)[rows.width - 1] |= padding;
  }
  Require(IsPartOf(*fast, slow), "the fast path gives libpng's rows");
}

std::string WithRightCrcs(std::string png) {
  for (size_t at = Png::kSignatureSize; at + Png::kChunkOverhead <= png.size();) {
    const size_t length = LoadBig32(&png[at]);
    if (length > png.size() - at - Png::kChunkOverhead) break;
    Store(&png[at + 8 + length], __builtin_bswap32(libdeflate_crc32(0, &png[at + 4], 4 + length)));
    at += length + Png::kChunkOverhead;
  }
  return png;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const Bytes file(data, size);
  LimitSimdTarget(size % 4 ? SimdTarget::kAvx512 : SimdTarget::kSse4);
  AllowingBadData([&] { Decodes(file); });
  if (StartsWith(file, "\x89PNG")) {
    const std::string forged = WithRightCrcs(std::string(file));
    AllowingBadData([&] { Decodes(forged); });
    AllowingBadData([&] { ReadersAgree(forged); });
  }
  return 0;
}

}  // namespace tfpicpac::fuzz
