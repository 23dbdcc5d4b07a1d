// Any bytes as a JPEG: Choices, then the file. Beyond what the sanitizers see, samples must depend on neither
// the region, nor the index, nor the instruction set.
#include "ops/codecs/codec.h"
#include "ops/codecs/jpeg/header.h"
#include "ops/codecs/jpeg/jpeg.h"
#include "ops/common/error.h"
#include "ops/common/simd.h"
#include "tests/fuzz/jpeg_common.h"

namespace tfpicpac::fuzz {
namespace {

void TryRewriting(Bytes file, const ImageInfo& info, Arena& arena) {
  const Decoded before{{{Decode(file, info, arena)}}};
  const Fenced baseline(ToBaselineJpeg(file));
  if (Bytes(baseline).empty()) return;
  const Decoded after{{{Decode(baseline, Probe(baseline, kMaxPixels), arena)}}};
  Require(IsPartOf(before, after), "rewriting as baseline changes no pixel");
}

// libjpeg reads the coefficients of a progressive file when it rewrites it.
void CompareWithBaseline(Bytes file, const DecodeRequest& request, const Decoded& ours, Arena& arena) {
  const Fenced baseline(ToBaselineJpeg(file));
  const std::optional<Decoded> theirs = jpeg::DecodeRegion(baseline, request, arena);
  Require(!theirs || IsPartOf(ours, *theirs), "a progressive file gives the samples of its baseline form");
}

void Try(const Choices& choices, Bytes file) {
  const ImageInfo info = Probe(file, kMaxPixels);
  if (info.format != Format::kJpeg) return;
  DecodeRequest request = choices.Request(info.width, info.height);
  Arena arena;
  LimitSimdTarget(choices.narrow ? SimdTarget::kSse4 : SimdTarget::kAvx2);
  const std::optional<Decoded> part = jpeg::DecodeRegion(file, request, arena);
  const Fenced index(jpeg::BuildSeekIndex(file));
  Require(Bytes(index).size() * 25 <= file.size(), "an index is at most 4% of its file");
  if (!part) {
    const Decoded by_libjpeg = DecodeRegion(file, info, request, arena);
    Require(IsPartOf(by_libjpeg, by_libjpeg), "the layers can be read");
    TryRewriting(file, info, arena);
    return;
  }

  LimitSimdTarget(SimdTarget::kAvx512);
  request.seek_index = index;
  const std::optional<Decoded> sought = jpeg::DecodeRegion(file, request, arena);
  Require(sought && IsPartOf(*sought, *part), "the index and the instruction set change no sample");
  request.region = {0, 0, info.width, info.height};
  const std::optional<Decoded> whole = jpeg::DecodeRegion(file, request, arena);
  Require(whole || request.seek_index.empty(), "a file that can be indexed decodes");
  Require(!whole || IsPartOf(*part, *whole), "the region changes no sample");
  if (whole && !jpeg::ParseHeader(file)) CompareWithBaseline(file, request, *whole, arena);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  if (size < sizeof(Choices)) return 0;
  try {
    Try(Load<Choices>(data), Fenced(Bytes(data, size).substr(sizeof(Choices))));
  } catch (const Error& error) {
    Require(error.kind() == ErrorKind::kBadData, "bad bytes are bad data");
  }
  return 0;
}

}  // namespace tfpicpac::fuzz
