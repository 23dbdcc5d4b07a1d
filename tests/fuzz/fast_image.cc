// Any bytes as a fast image: in memory, read in parts, and encoded again.
#include <string>

#include "ops/codecs/fast/fast.h"
#include "ops/common/file_parts.h"
#include "tests/fuzz/changing_memory.h"
#include "tests/fuzz/require.h"

namespace tfpicpac::fuzz {
namespace {

constexpr int64_t kMaxPixels = 1 << 16;

class PartsInMemory : public FileParts {
 public:
  explicit PartsInMemory(Bytes file) : file_(file) {}

  uint64_t size() const override { return file_.size(); }
  int64_t max_bytes() const override { return 1 << 12; }

  void Read(uint64_t offset, size_t count, void* to) const override {
    Require(offset <= size() && count <= size() - offset, "a part lies within the file");
    file_.copy(static_cast<char*>(to), count, offset);
  }

 private:
  Bytes file_;
};

bool IsPartOf(const Layer& part, const Pixels& whole) {
  const size_t offset = part.left * whole.channels * ByteSize(whole.depth);
  for (int y = 0; y < part.pixels.height; ++y) {
    if (std::memcmp(part.pixels.Row(y), whole.Row(part.top + y) + offset, part.pixels.row_bytes()))
      return false;
  }
  return true;
}

Layer DecodeMiddle(Bytes file, const ImageInfo& info, Arena& arena) {
  DecodeRequest request;
  request.region = {info.width / 3, info.height / 2, info.width - info.width / 4,
                    info.height - info.height / 4};
  return DecodeRegion(file, info, request, arena).layers[0];
}

void Decodes(Bytes file) {
  Arena arena;
  const ImageInfo info = Probe(file, kMaxPixels);
  AllowingBadData([&] { DecodeMiddle(file, info, arena); });  // damage elsewhere does not stop it
  const Pixels image = Decode(file, info, arena);
  Require(image.width == info.width && image.height == info.height && image.channels == info.channels &&
              image.depth == info.depth,
          "the pixels are what the probe promised");
  Require(IsPartOf(DecodeMiddle(file, info, arena), image), "a region is part of the whole");
  if (info.no_data) ReplaceNoData(image, *info.no_data, 0, arena);
  AllowingBadData([&] { DecodeMask(file, info, arena); });

  const PartsInMemory parts(file);
  AllowingBadData([&] {
    const Layer middle = DecodeMiddle({}, fast::ProbeImage({}, &parts), arena);
    Require(IsPartOf(middle, image), "reading in parts gives the same pixels");
  });

  // Encoding is slow, so only some inputs get it.
  if (file.size() % 8 != 0 || image.row_bytes() * image.height > 1 << 14) return;
  const std::string again = fast::Encode(file, info);
  Require(IsPartOf({Decode(again, Probe(again, kMaxPixels), arena)}, image), "encoding loses nothing");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const Bytes file(data, size);
  if (FindSignature(file) == Format::kFast) AllowingBadData([&] { Decodes(file); });
  return 0;
}

}  // namespace tfpicpac::fuzz
