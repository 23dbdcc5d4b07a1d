// From a request to the MCUs that it needs, and from their blocks to layers.
#include <algorithm>

#include "ops/codecs/jpeg/color.h"
#include "ops/codecs/jpeg/header.h"
#include "ops/codecs/jpeg/idct.h"
#include "ops/codecs/jpeg/jpeg.h"
#include "ops/codecs/jpeg/progressive.h"
#include "ops/codecs/jpeg/scan.h"

namespace tfpicpac::jpeg {
namespace {

// The cells of a grid that touch `region`, and `margin` more on each side where the image has them.
Rect Cover(const Header& header, Rect region, int step_x, int step_y, int margin) {
  return {std::max(region.x0 / step_x - margin, 0), std::max(region.y0 / step_y - margin, 0),
          std::min(DivideUp(region.x1, step_x) + margin, DivideUp(header.width, step_x)),
          std::min(DivideUp(region.y1, step_y) + margin, DivideUp(header.height, step_y))};
}

// The first `count` components, over the whole MCUs that their layers for `region` need.
class Planes final : public BlockSink {
 public:
  Planes(const Header& header, int count, Rect region, int shrink, bool exact, Arena& arena)
      : header_(header), count_(count) {
    for (int c = 0; c < count; ++c) {
      planes_[c].step_x = std::max(shrink, header.components[c].sub_x);
      planes_[c].step_y = std::max(shrink, header.components[c].sub_y);
    }
    const int step_x = planes_[count - 1].step_x, step_y = planes_[count - 1].step_y;  // the coarsest
    const Rect samples = Cover(header, region, step_x, step_y, 1);
    mcus_ =
        Cover(header, {samples.x0 * step_x, samples.y0 * step_y, samples.x1 * step_x, samples.y1 * step_y},
              header.mcu_width, header.mcu_height, 0);

    for (int c = 0; c < count; ++c) {
      const Component& component = header.components[c];
      Plane& plane = planes_[c];
      plane.mcu_width = header.mcu_width / plane.step_x;
      plane.mcu_height = header.mcu_height / plane.step_y;
      plane.pixels = Pixels::Allocate(arena, mcus_.width() * plane.mcu_width,
                                      mcus_.height() * plane.mcu_height, 1, Depth::kU8);
      const int block_width = plane.mcu_width / component.blocks_x;
      const int block_height = plane.mcu_height / component.blocks_y;
      plane.idct = Idct(header, component, block_width, block_height, exact);
      detail_[c] = plane.idct.kept();
    }
  }

  bool Decode(Bytes seek_index, Arena& arena) {
    if (!header_.scans.empty()) return DecodeScans(header_, mcus_, detail_, *this, arena);
    return DecodeScan(header_, seek_index, mcus_, detail_, *this, arena);
  }

  Layer LayerFor(int component, Rect region) const {
    const Plane& plane = planes_[component];
    const Rect samples = Cover(header_, region, plane.step_x, plane.step_y, 1);
    uint8_t* first = plane.pixels.Row(samples.y0 - mcus_.y0 * plane.mcu_height) +
                     (samples.x0 - mcus_.x0 * plane.mcu_width);
    return {{first, plane.pixels.stride, samples.width(), samples.height()},
            samples.x0,
            samples.y0,
            plane.step_x,
            plane.step_y};
  }

 private:
  struct Plane {
    Idct idct;
    Pixels pixels;
    int step_x, step_y;
    int mcu_width, mcu_height;  // samples
  };

  uint8_t* SamplesOf(const Plane& plane, int x, int y) const {
    return plane.pixels.Row((y - mcus_.y0) * plane.mcu_height) + (x - mcus_.x0) * plane.mcu_width;
  }

  // A chunk writes a little of many rows, which no processor foresees. Waiting for them would cost a tenth.
  void Expect(int x, int y, int count) override {
    constexpr int kCacheLine = 64;
    for (int c = 0; c < count_; ++c) {
      const Plane& plane = planes_[c];
      for (int last = count * plane.mcu_width - 1; last >= 0; last -= kCacheLine) {
        const uint8_t* at = SamplesOf(plane, x, y) + last;
        for (int row = 0; row < plane.mcu_height; ++row)
          __builtin_prefetch(at + row * plane.pixels.stride, 1);
      }
    }
  }

  void Take(int x, int y, int count, int16_t* blocks) override {
    for (int c = 0; c < count_; ++c) {
      const Plane& plane = planes_[c];
      plane.idct(blocks, count, SamplesOf(plane, x, y), plane.pixels.stride);
    }
  }

  const Header& header_;
  const int count_;
  Rect mcus_;
  Detail detail_ = {};
  Plane planes_[kMaxComponents];
};

std::optional<Decoded> DecodeRgb(const Header& header, const DecodeRequest& request, Arena& arena) {
  // libjpeg does not interpolate chroma that is only one or two samples wide.
  if (header.components[1].sub_x == 2 && header.width <= 4) return std::nullopt;
  // The layer's margin needs the chroma beside it in turn.
  const Rect wider = Cover(header, request.region, 1, 1, header.mcu_blocks > 3);
  Planes planes(header, 3, wider, 1, /*exact=*/true, arena);
  if (!planes.Decode(request.seek_index, arena)) return std::nullopt;
  return Decoded{{ToRgb(planes.LayerFor(0, request.region), planes.LayerFor(1, wider),
                        planes.LayerFor(2, wider), arena)}};
}

}  // namespace

std::optional<Decoded> DecodeRegion(Bytes file, const DecodeRequest& request, Arena& arena) {
  const std::optional<Header> header = ParseAnyHeader(file);
  const Rect region = request.region;
  if (!header || region.empty() || region.x0 < 0 || region.y0 < 0 || region.x1 > header->width ||
      region.y1 > header->height) {
    return std::nullopt;
  }
  if (request.exact && !request.grey && header->num_components == 3)
    return DecodeRgb(*header, request, arena);

  const int count = request.grey ? 1 : header->num_components;
  Planes planes(*header, count, region, request.exact ? 1 : request.shrink, request.exact, arena);
  if (!planes.Decode(request.seek_index, arena)) return std::nullopt;
  Decoded decoded{std::vector<Layer>(count), /*ycbcr=*/count == 3};
  for (int c = 0; c < count; ++c) decoded.layers[c] = planes.LayerFor(c, region);
  return decoded;
}

}  // namespace tfpicpac::jpeg
