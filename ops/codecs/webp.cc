// WebP through libwebp. An animation gives its first frame, on a transparent black canvas.
#include <webp/demux.h>

#include <algorithm>
#include <memory>

#include "ops/codecs/formats.h"

namespace tfpicpac {
namespace {

// Refuses a file that was cut off, and a frame that leaves the canvas.
auto Open(Bytes bytes) {
  const WebPData data{Data(bytes), bytes.size()};
  std::unique_ptr<WebPDemuxer, void (*)(WebPDemuxer*)> file(WebPDemux(&data), WebPDemuxDelete);
  if (!file) FailDamaged("WebP data ends early or is corrupt");
  return file;
}

// Decodes part of a frame, whose corner must be even. libwebp stops at its last row.
void DecodeFrame(const WebPIterator& frame, Rect part, const Pixels& to) {
  WebPDecoderConfig config;
  if (!WebPInitDecoderConfig(&config)) FailUnsupported("this version of libwebp");
  config.output.colorspace = to.channels == 4 ? MODE_RGBA : MODE_RGB;
  config.output.is_external_memory = 1;
  config.output.u.RGBA = {to.data, static_cast<int>(to.stride), to.stride * (to.height - 1) + to.row_bytes()};
  config.options.use_cropping = 1;
  config.options.crop_left = part.x0;
  config.options.crop_top = part.y0;
  config.options.crop_width = part.width();
  config.options.crop_height = part.height();
  if (WebPDecode(frame.fragment.bytes, frame.fragment.size, &config)) FailDamaged("WebP data is corrupt");
}

}  // namespace

ImageInfo ProbeWebp(Bytes bytes) {
  const auto file = Open(bytes);
  WebPBitstreamFeatures features;
  if (WebPGetFeatures(Data(bytes), bytes.size(), &features)) FailDamaged("the WebP header is corrupt");
  ImageInfo info = GreyOrRgb(WebPDemuxGetI(file.get(), WEBP_FF_CANVAS_WIDTH),
                             WebPDemuxGetI(file.get(), WEBP_FF_CANVAS_HEIGHT), features.has_alpha ? 4 : 3);
  if (WebPChunkIterator exif; WebPDemuxGetChunk(file.get(), "EXIF", 1, &exif)) {
    info.orientation = ExifOrientation({reinterpret_cast<const char*>(exif.chunk.bytes), exif.chunk.size});
  }
  return info;
}

Stored ReadWebp(Bytes bytes, const ImageInfo& info, Arena& arena) {
  return ReadWebpPart(bytes, info, {0, 0, info.width, info.height}, arena);
}

Stored ReadWebpPart(Bytes bytes, const ImageInfo& info, Rect part, Arena& arena) {
  const auto file = Open(bytes);
  WebPIterator frame;
  if (!WebPDemuxGetFrame(file.get(), 1, &frame)) FailDamaged("the WebP has no frame");
  if (frame.width < info.width || frame.height < info.height) {
    const Pixels canvas = Pixels::Allocate(arena, info.width, info.height, info.channels, Depth::kU8);
    std::memset(canvas.data, 0, canvas.stride * canvas.height);
    uint8_t* corner = canvas.Row(frame.y_offset) + frame.x_offset * info.channels;
    DecodeFrame(frame, {0, 0, frame.width, frame.height},
                Pixels{corner, canvas.stride, frame.width, frame.height, info.channels});
    return {canvas};
  }
  // Upsampling treats the sides of a crop as the image's, so the crop is wider than the part.
  const Rect crop{std::max(part.x0 - 2, 0) & ~1, std::max(part.y0 - 2, 0) & ~1,
                  std::min(part.x1 + 2, info.width), std::min(part.y1 + 2, info.height)};
  const Pixels pixels = Pixels::Allocate(arena, crop.width(), crop.height(), info.channels, Depth::kU8);
  DecodeFrame(frame, crop, pixels);
  uint8_t* corner = pixels.Row(part.y0 - crop.y0) + (part.x0 - crop.x0) * info.channels;
  return {{corner, pixels.stride, part.width(), part.height(), info.channels}, nullptr, 0, part.x0, part.y0};
}

}  // namespace tfpicpac
