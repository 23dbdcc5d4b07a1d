#include "ops/loaders/picpac/decode.h"

#include <cmath>
#include <numeric>

#include "ops/common/error.h"
#include "ops/loaders/exact/render.h"

namespace tfpicpac::picpac {
namespace {

template <typename Work>
auto InField(int field, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    Fail(error.kind(), "field ", field, ": ", error.what());
  }
}

// A sample whose image is the field.
Sample Inspect(Sample sample, int field) {
  if (field >= sample.record.field_count || sample.record.fields[field].empty()) {
    Fail(ErrorKind::kBadData, "there is no image, since the field is empty or absent; check `images`");
  }
  sample.record.fields[0] = sample.record.fields[field];
  if (field > 0) sample.record.extras = {};  // the seek index is field 0's
  sample.stamp = field;                      // keeps the fields apart in the source's memory
  sample.info = Probe(sample.image(), kDefaultMaxPixels);
  return sample;
}

bool IsArray(const ImageInfo& info) { return info.origin == Format::kRaw || info.origin == Format::kNpy; }

// Which of the engine's channels makes each of OpenCV's. Grey from colour starts as all three.
std::vector<int> Sources(const ImageInfo& info, int wanted) {
  const bool grey_and_alpha = info.channels == 2 && !IsArray(info), as_stored = wanted != 1 && wanted != 3;
  if (as_stored && grey_and_alpha) return {0, 0, 0, 1};
  if (as_stored && info.channels == 4) return {2, 1, 0, 3};
  if (info.channels == 3 || info.channels == 4) return {2, 1, 0};
  if (as_stored) {
    std::vector<int> all(info.channels);
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  if (info.channels > 1 && !grey_and_alpha) {
    Fail(ErrorKind::kBadData, "an array of ", info.channels, " channels cannot be turned into ", wanted,
         "; set `channels` to -1 to keep them");
  }
  return std::vector<int>(wanted, 0);
}

Pixels ToGrey(const Pixels& rgb, Format format, Arena& arena) {
  const Pixels grey = Pixels::Allocate(arena, rgb.width, rgb.height, 1, rgb.depth);
  VisitDepth(rgb.depth, [=](auto zero) {
    using T = decltype(zero);
    // libpng truncates, where OpenCV's own conversion rounds.
    const bool rounds = std::is_integral_v<T> && format != Format::kPng;
    for (int y = 0; y < rgb.height; ++y) {
      const T* in = rgb.Row<T>(y);
      for (T *out = grey.Row<T>(y), *end = out + rgb.width; out < end; ++out, in += rgb.channels) {
        const double luma = (9797.0 * in[0] + 19234.0 * in[1] + 3737.0 * in[2]) / 32768;  // libpng's weights
        *out = static_cast<T>(rounds ? std::nearbyint(luma) : luma);
      }
    }
  });
  return grey;
}

Image Open(const Sample& sample, int field, int channels, Depth depth, bool upright, Arena& arena) {
  const ImageInfo& info = sample.info;
  std::vector<int> sources = Sources(info, channels);
  const bool converts = (channels == 1 || channels == 3) && !IsArray(info);
  const bool to_grey = channels == 1 && sources.size() == 3;
  const bool turns = info.orientation > 1 && (converts || upright);
  if (info.depth == Depth::kU8 && !to_grey && !turns) {
    const auto decoder = [sample, field, &arena](Rect region) {
      DecodeRequest request;
      request.region = region;
      return InField(field, [&] { return sample.Decode(request, arena).layers; });
    };
    return Image({info.width, info.height}, decoder, std::move(sources), depth, arena);
  }
  DecodeRequest request;
  request.region = {0, 0, info.width, info.height};
  request.grey = to_grey && info.format == Format::kJpeg;  // its own luma
  Pixels pixels = sample.Decode(request, arena).layers[0].pixels;
  if (to_grey) {
    if (pixels.channels >= 3) pixels = ToGrey(pixels, info.origin, arena);
    sources = {0};
  }
  if (converts && pixels.depth == Depth::kU16) pixels = exact::HighBytes(pixels, pixels.channels, arena);
  if (turns) pixels = TurnUpright(pixels, info.orientation, arena);
  return Image::FromPixels(pixels, sources, depth, arena);
}

}  // namespace

Image DecodeImage(const Sample& sample, int field, int channels, Depth depth, Arena& arena) {
  // Only our own records have file names, and their labels lie on the upright image.
  const bool upright = sample.record.field_count > 1 && sample.record.Find(Extra::kFilename);
  return InField(field, [&] { return Open(Inspect(sample, field), field, channels, depth, upright, arena); });
}

Image DecodeLabelImage(const Sample& sample, int field, Arena& arena) {
  return InField(field, [&] {
    const Sample label = Inspect(sample, field);
    const Depth stored = label.info.depth;
    const Depth depth = stored == Depth::kF64                           ? Depth::kF32
                        : stored == Depth::kI8 || stored == Depth::kI16 ? Depth::kI32
                                                                        : stored;
    return Open(label, field, -1, depth, false, arena);
  });
}

}  // namespace tfpicpac::picpac
