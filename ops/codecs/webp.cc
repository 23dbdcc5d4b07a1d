// WebP through libwebp. An animation gives its first frame, on a transparent black canvas.
#include <webp/demux.h>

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
  const auto file = Open(bytes);
  WebPIterator frame;
  if (!WebPDemuxGetFrame(file.get(), 1, &frame)) FailDamaged("the WebP has no frame");
  const Pixels image = Pixels::Allocate(arena, info.width, info.height, info.channels, Depth::kU8);
  const size_t size = image.stride * image.height;
  if (frame.width < info.width || frame.height < info.height) std::memset(image.data, 0, size);
  const size_t offset = frame.y_offset * image.stride + frame.x_offset * info.channels;
  const auto decode = info.alpha ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  if (!decode(frame.fragment.bytes, frame.fragment.size, image.data + offset, size - offset, image.stride)) {
    FailDamaged("WebP data is corrupt");
  }
  return {image};
}

}  // namespace tfpicpac
