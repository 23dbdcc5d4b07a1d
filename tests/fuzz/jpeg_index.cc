// Any bytes as a seek index, for any JPEG: Choices, u16 spacing, u16 size, that many bytes of points, then
// the file. The points get the head and checksum that make them pass for this file's, as a forger's would.
// With `unsealed` they are the whole index instead.
#include "ops/codecs/jpeg/jpeg.h"
#include "ops/codecs/jpeg/seek_index.h"
#include "ops/common/simd.h"
#include "tests/fuzz/jpeg_common.h"

namespace tfpicpac::fuzz {
namespace {

void Try(const Choices& choices, int spacing, Bytes points, Bytes file) {
  const std::optional<jpeg::Header> header = jpeg::ParseHeader(file);
  if (!header || int64_t{header->width} * header->height > kMaxPixels) return;
  const Fenced index(choices.unsealed ? points
                                      : jpeg::SeekIndex::Seal(*header, std::max(spacing, 1), points));
  DecodeRequest request = choices.Request(header->width, header->height);
  Arena arena;
  LimitSimdTarget(choices.narrow ? SimdTarget::kSse4 : SimdTarget::kAvx2);
  request.seek_index = index;
  const std::optional<Decoded> sought = jpeg::DecodeRegion(file, request, arena);
  request.seek_index = {};
  const std::optional<Decoded> plain = jpeg::DecodeRegion(file, request, arena);
  Require(sought || !plain, "no index makes a good file fail");
  if (!sought) return;
  Require(IsPartOf(*sought, *sought), "the layers can be read");

  // A forged point can mislead a crop. A whole image reaches each point from the one before, and checks it.
  const bool whole = request.region.width() == header->width && request.region.height() == header->height;
  if (plain && (whole || !jpeg::SeekIndex::Open(*header, index))) {
    Require(IsPartOf(*sought, *plain), "a wrong index is noticed");
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  constexpr size_t kHead = sizeof(Choices) + 4;
  if (size < kHead) return 0;
  const Bytes rest = Bytes(data, size).substr(kHead),
              points = rest.substr(0, Load<uint16_t>(data + kHead - 2));
  Try(Load<Choices>(data), Load<uint16_t>(data + kHead - 4), points, Fenced(rest.substr(points.size())));
  return 0;
}

}  // namespace tfpicpac::fuzz
