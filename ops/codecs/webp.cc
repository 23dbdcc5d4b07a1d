// WebP through libwebp. An animation gives its first frame, on a transparent black canvas.
#include <webp/demux.h>

#include <algorithm>
#include <memory>

#include "ops/codecs/formats.h"
#include "ops/common/simd.h"

namespace tfpicpac {
namespace {

// Refuses a file that was cut off, and a frame that leaves the canvas.
auto Open(Bytes bytes) {
  const WebPData data{Data(bytes), bytes.size()};
  std::unique_ptr<WebPDemuxer, void (*)(WebPDemuxer*)> file(WebPDemux(&data), WebPDemuxDelete);
  if (!file) FailDamaged("WebP data ends early or is corrupt");
  return file;
}

WebPIterator FirstFrame(Bytes bytes) {
  WebPIterator frame;
  if (!WebPDemuxGetFrame(Open(bytes).get(), 1, &frame)) FailDamaged("the WebP has no frame");
  return frame;  // its fragment points into `bytes`
}

bool FillsCanvas(const WebPIterator& frame, const ImageInfo& info) {
  return frame.width == info.width && frame.height == info.height;
}

// Decodes part of a frame, whose corner must be even, into the caller's memory. libwebp stops at its last
// row.
void DecodeFrame(const WebPIterator& frame, Rect part, const WebPDecBuffer& output) {
  WebPDecoderConfig config;
  if (!WebPInitDecoderConfig(&config)) FailUnsupported("this version of libwebp");
  config.output = output;
  config.output.is_external_memory = 1;
  config.options.use_cropping = 1;
  config.options.crop_left = part.x0;
  config.options.crop_top = part.y0;
  config.options.crop_width = part.width();
  config.options.crop_height = part.height();
  if (WebPDecode(frame.fragment.bytes, frame.fragment.size, &config)) FailDamaged("WebP data is corrupt");
}

// `to` has the part's size.
void DecodeFrame(const WebPIterator& frame, Rect part, const Pixels& to) {
  WebPDecBuffer output{};
  output.colorspace = to.channels == 4 ? MODE_RGBA : MODE_RGB;
  output.u.RGBA = {to.data, static_cast<int>(to.stride), to.stride * (to.height - 1) + to.row_bytes()};
  DecodeFrame(frame, part, output);
}

// Stretches a plane from video's range, in which `kSpan` levels make up JFIF's 255, about the value `kZero`.
template <int kSpan, int kZero, int kFullZero>
void ToFullRange(const Pixels& plane) {
  Vectorized([values = plane.data, count = plane.row_bytes() * plane.height] {
    // The gain is 1 and a fraction, whose product with a value fits 16 bits in 512ths.
    constexpr int kFraction = ((255 - kSpan) * 512 + kSpan / 2) / kSpan;
    for (size_t i = 0; i < count; ++i) {
      const int16_t value = values[i] - kZero;
      const int16_t full = kFullZero + value + (static_cast<int16_t>(value * kFraction + 256) >> 9);
      values[i] = std::clamp<int16_t>(full, 0, 255);
    }
  });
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
  const WebPIterator frame = FirstFrame(bytes);
  if (!FillsCanvas(frame, info)) {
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

std::optional<Decoded> DecodeWebpPlanes(Bytes bytes, const ImageInfo& info, Rect region, Arena& arena) {
  constexpr int kLossy = 1;
  const WebPIterator frame = FirstFrame(bytes);
  WebPBitstreamFeatures features;
  if (info.alpha || !FillsCanvas(frame, info) ||
      WebPGetFeatures(frame.fragment.bytes, frame.fragment.size, &features) || features.format != kLossy) {
    return std::nullopt;
  }
  const Rect half = SamplesFor(region, 2, info);
  const Rect crop{2 * half.x0, 2 * half.y0, std::min(2 * half.x1, info.width),
                  std::min(2 * half.y1, info.height)};
  const Pixels y = Pixels::Allocate(arena, crop.width(), crop.height(), 1, Depth::kU8);
  const Pixels cb = Pixels::Allocate(arena, half.width(), half.height(), 1, Depth::kU8);
  const Pixels cr = Pixels::Allocate(arena, half.width(), half.height(), 1, Depth::kU8);
  WebPDecBuffer output{};
  output.colorspace = MODE_YUV;
  const size_t luma_size = y.stride * y.height, chroma_size = cb.stride * cb.height;
  output.u.YUVA = {y.data,   cb.data, cr.data,   nullptr,     y.width,     cb.width,
                   cr.width, 0,       luma_size, chroma_size, chroma_size, 0};
  DecodeFrame(frame, crop, output);
  ToFullRange<219, 16, 0>(y);
  ToFullRange<224, 128, 128>(cb);
  ToFullRange<224, 128, 128>(cr);
  return Decoded{{{y, crop.x0, crop.y0}, {cb, half.x0, half.y0, 2, 2}, {cr, half.x0, half.y0, 2, 2}}, true};
}

}  // namespace tfpicpac
