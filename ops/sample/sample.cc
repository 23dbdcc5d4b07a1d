#include "ops/sample/sample.h"

#include <algorithm>
#include <cmath>

#include "ops/common/stage_clock.h"
#include "ops/resample/planes.h"
#include "ops/sample/decode_cache.h"

namespace tfpicpac {
namespace {

void Trim(Layer& layer, Rect region) {
  const Rect kept{std::max(region.x0 / layer.step_x - 1 - layer.left, 0),
                  std::max(region.y0 / layer.step_y - 1 - layer.top, 0),
                  std::min((region.x1 - 1) / layer.step_x + 2 - layer.left, layer.pixels.width),
                  std::min((region.y1 - 1) / layer.step_y + 2 - layer.top, layer.pixels.height)};
  layer.pixels = Crop(layer.pixels, kept);
  layer.left += kept.x0;
  layer.top += kept.y0;
}

Pixels AsInt32(const Pixels& mask, Arena& arena) {
  const Pixels wide = Pixels::Allocate(arena, mask.width, mask.height, 1, Depth::kI32);
  VisitDepth(mask.depth, [&](auto zero) {
    for (int y = 0; y < mask.height; ++y) {
      for (int x = 0; x < mask.width; ++x) {
        const double value = mask.Row<decltype(zero)>(y)[x];
        if (!(std::abs(value) <= INT32_MAX) || (wide.Row<int32_t>(y)[x] = value) != value) {
          Fail(ErrorKind::kBadData, "it holds ", value, ", which is no class number");
        }
      }
    }
  });
  return wide;
}

}  // namespace

Decoded Sample::Decode(const DecodeRequest& request, Arena& arena) const {
  const InStage stage(Stage::kDecode);
  Decoded decoded = array          ? Decoded{{Layer{*array}}}
                    : decode_cache ? decode_cache->Decode(*this, request, arena)
                                   : DecodeRegion(image(), info, request, arena);
  for (Layer& layer : decoded.layers) Trim(layer, request.region);
  return decoded;
}

Size Sample::upright_size() const { return Upright({info.width, info.height}, exif_orientation).size; }

Warp Sample::FromUpright() const {
  const Warp turn = Upright({info.width, info.height}, exif_orientation);
  if (info.orientation == exif_orientation) return {{}, turn.size, turn.sampling};
  return {turn.matrix.Inverse(), {info.width, info.height}, turn.sampling};
}

const std::vector<Object>& Sample::objects() const {
  if (objects_) return *objects_;
  return objects_.emplace(WithErrorContext([&] {
    const std::optional<Bytes> annotation = FindLabelFields(record).annotation;
    // PicPac, which gives fields no type, takes a record without one for background.
    if (!annotation && record.field_types[0] != kUntypedField) {
      Fail(ErrorKind::kBadData, "it has no annotation, so its objects are unknown; write objects=[] for an ",
           "image that has none");
    }
    return ParseAnnotation(annotation.value_or(Bytes()), upright_size());
  }));
}

const Pixels& Sample::mask() const {
  return mask_ ? *mask_ : mask_.emplace(WithErrorContext([&] { return ReadMask(); }));
}

Pixels Sample::ReadMask() const {
  const InStage stage(Stage::kDecode);
  const std::optional<Bytes> stored = FindLabelFields(record).mask;
  if (!stored) Fail(ErrorKind::kBadData, "it has no mask; import only the images that have one");
  try {
    const ImageInfo header = Probe(*stored, INT64_MAX / 16);
    if (const Size size = upright_size(); Size{header.width, header.height} != size) {
      Fail(ErrorKind::kBadData, "it is ", header.width, "x", header.height, " but the image ", size.width,
           "x", size.height, "; import the pair again");
    }
    const Pixels mask = DecodeMask(*stored, header, *arena);
    return mask.depth == Depth::kU8 ? mask : AsInt32(mask, *arena);
  } catch (const Error& error) {
    Fail(error.kind(), "its mask: ", error.what());
  }
}

}  // namespace tfpicpac
