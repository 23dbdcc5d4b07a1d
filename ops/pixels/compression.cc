// The marks that JPEG compression leaves.
#include "ops/codecs/codec.h"
#include "ops/codecs/jpeg_encoder.h"
#include "ops/common/simd.h"
#include "ops/pixels/filters.h"
#include "ops/pixels/levels.h"
#include "ops/resample/rearrange.h"

namespace tfpicpac {
namespace {

Pixels InterleaveLevels(const Pixels* planes, float white, Arena& arena) {
  const Pixels red = ToLevels(planes[0], white, arena), green = ToLevels(planes[1], white, arena);
  const Pixels blue = ToLevels(planes[2], white, arena);
  const Pixels image = Pixels::Allocate(arena, red.width, red.height, 3, Depth::kU8);
  Vectorized([=] {
    for (int y = 0; y < image.height; ++y) {
      const uint8_t *r = red.Row(y), *g = green.Row(y), *b = blue.Row(y);
      uint8_t* out = image.Row(y);
#pragma GCC ivdep
      for (int x = 0; x < image.width; ++x) out[3 * x] = r[x], out[3 * x + 1] = g[x], out[3 * x + 2] = b[x];
    }
  });
  return image;
}

// Compresses one plane as grey, or three as RGB, in place.
void CompressPlanes(const Pixels* planes, int count, float white, int quality, Arena& arena) {
  const Pixels image =
      count == 3 ? InterleaveLevels(planes, white, arena) : ToLevels(planes[0], white, arena);
  const std::string file = EncodeJpeg(image, quality);
  DecodeRequest whole;
  whole.region = {0, 0, image.width, image.height};
  const Pixels decoded = DecodeRegion(file, Probe(file, INT64_MAX / 8), whole, arena).layers[0].pixels;

  const size_t width = image.width;
  uint8_t* const rows = arena.Allocate<uint8_t>(count * width);
  for (int y = 0; y < image.height; ++y) {
    Deinterleave(decoded.Row(y), width, count, count, /*mirror=*/false, rows, width);
    for (int c = 0; c < count; ++c) {
      const uint8_t* levels = rows + c * width;
      if (planes[c].depth == Depth::kU8) {
        std::copy_n(levels, width, planes[c].Row(y));
      } else {
        std::transform(levels, levels + width, planes[c].Row<float>(y),
                       [=](uint8_t v) { return v * white / 255; });
      }
    }
  }
}

}  // namespace

void CompressAsJpeg(Canvas& canvas, int quality) {
  const int together = canvas.tone.colours == 3 ? 3 : 1;
  for (int c = 0; c < canvas.tone.colours; c += together) {
    CompressPlanes(&canvas.Settle()[c], together, canvas.tone.white, quality, canvas.arena());
  }
}

}  // namespace tfpicpac
