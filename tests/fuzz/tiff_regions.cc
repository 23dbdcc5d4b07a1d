// Any bytes as a TIFF of any size: regions of it and of its pyramid, from memory and by parts.
#include <string>

#include "ops/codecs/codec.h"
#include "tests/fuzz/require.h"

namespace tfpicpac::fuzz {
namespace {

constexpr int64_t kMaxPixels = 1 << 15;

class PartsOf final : public FileParts {
 public:
  explicit PartsOf(Bytes file) : file_(file) {}

  uint64_t size() const override { return file_.size(); }
  int64_t max_bytes() const override { return 1 << 24; }
  void Read(uint64_t offset, size_t count, void* to) const override {
    Require(offset <= size() && count <= size() - offset, "a part lies inside the file");
    file_.copy(static_cast<char*>(to), count, offset);
  }

  // As if another file of the same size had been written over it.
  void Replace(Bytes file) { file_ = file; }

 private:
  Bytes file_;
};

// Regions stay in proportion as the fuzzer changes the image's size.
Rect RegionOf(const ImageInfo& info, int eighths, int side) {
  const int x = int64_t{info.width - 1} * eighths / 8, y = int64_t{info.height - 1} * eighths / 8;
  return {x, y, std::min(x + side, info.width), std::min(y + side, info.height)};
}

void CheckLayer(const Layer& layer, const ImageInfo& info, const DecodeRequest& request) {
  const Pixels& pixels = layer.pixels;
  const Rect& region = request.region;
  const int step = layer.step_x;
  Require(pixels.channels == info.channels && pixels.depth == info.depth,
          "the pixels are what the probe promised");
  Require(step == layer.step_y && step <= request.shrink, "a level is no coarser than was asked for");
  Require(pixels.width > 0 && pixels.height > 0 && layer.left <= region.x0 / step &&
              layer.top <= region.y0 / step && layer.left + pixels.width >= region.x1 / step &&
              layer.top + pixels.height >= region.y1 / step,
          "the layer holds the region");
  std::string row;  // copying lets the sanitizer see that the rows exist
  for (int y = 0; y < pixels.height; ++y) row.assign(pixels.Row<char>(y), pixels.row_bytes());
}

void DecodesRegions(Bytes file, const FileParts* parts, const ImageInfo& info) {
  constexpr struct {
    int eighths, side, shrink;
  } kRequests[] = {{0, 5, 1}, {3, 21, 1}, {8, 1, 2}, {2, 70, 4}, {0, 1 << 20, 1 << 20}};
  for (const auto [eighths, side, shrink] : kRequests) {
    Arena arena;
    const DecodeRequest request{RegionOf(info, eighths, side), shrink, shrink == 1, false, {}};
    AllowingBadData([&] {
      CheckLayer(DecodeRegion(parts ? Bytes() : file, info, request, arena).layers.at(0), info, request);
    });
  }
  Arena arena;
  const Layer mask = DecodeMask(parts ? Bytes() : file, info, RegionOf(info, 5, 9), arena);
  Require(mask.pixels.channels == 1 && mask.pixels.depth == info.depth,
          "a mask has one value for each pixel");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const Bytes file(data, size);
  if (FindSignature(file) != Format::kTiff) return 0;
  AllowingBadData([&] {
    if (size % 2) return DecodesRegions(file, nullptr, ProbeForRegions(file, nullptr, kMaxPixels));
    PartsOf parts(file);
    const ImageInfo info = ProbeForRegions({}, &parts, kMaxPixels);
    AllowingBadData([&] { DecodesRegions(file, &parts, info); });
    // The last three bytes say which byte changes after the probe, and to what.
    std::string changed(file);
    changed[Load<uint16_t>(&file[size - 2]) % size] = file[size - 3];
    parts.Replace(changed);
    DecodesRegions(changed, &parts, info);
  });
  return 0;
}

}  // namespace tfpicpac::fuzz
