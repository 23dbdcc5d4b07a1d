#include "ops/codecs/codec.h"

#include <algorithm>
#include <climits>

#include "ops/codecs/array.h"
#include "ops/codecs/fast/fast.h"
#include "ops/codecs/formats.h"
#include "ops/common/fast_signature.h"
#include "ops/common/file_parts.h"

namespace tfpicpac {
namespace {

constexpr int kMaxSide = 1 << 30;
constexpr int kBytesPerAllowedPixel = 8;
constexpr int kMaxSideByRegions = 1 << 20;  // what transforms can address
constexpr int kMaxJpegShrink = 8;

template <StoredArray (*Parse)(Bytes)>
ImageInfo ProbeArray(Bytes bytes) {
  return Describe(Parse(bytes));
}

template <StoredArray (*Parse)(Bytes)>
Stored ReadArray(Bytes bytes, const ImageInfo& info, Arena& arena) {
  return {CopyRegion(Parse(bytes), {0, 0, info.width, info.height}, arena)};
}

struct Codec {
  const char* name;
  ImageInfo (*probe)(Bytes);
  Stored (*read)(Bytes, const ImageInfo&, Arena&);
  // Gives at least these pixels. A format that can only be read whole has none.
  Stored (*read_part)(Bytes, const ImageInfo&, Rect, Arena&) = nullptr;
};

// In the order of Format.
constexpr Codec kCodecs[] = {
    {"jpeg", ProbeJpeg, ReadJpeg},
    {"png", ProbePng, ReadPng, ReadPngPart},
    {"webp", ProbeWebp, ReadWebp, ReadWebpPart},
    {"tiff", ProbeTiff, ReadTiff, ReadTiffPart},
    {"bmp", ProbeBmp, ReadBmp},
    {"gif", ProbeGif, ReadGif},
    {"npy", ProbeArray<ParseNpy>, ReadArray<ParseNpy>},
    {"raw", ProbeArray<ParseRaw>, ReadArray<ParseRaw>},
    {"fast", fast::ProbeImage, fast::ReadImage, fast::ReadImagePart},
};

const Codec& CodecFor(Format format) { return kCodecs[static_cast<int>(format)]; }

Stored ReadPart(Bytes bytes, const ImageInfo& info, Rect part, Arena& arena) {
  const Codec& codec = CodecFor(info.format);
  return codec.read_part ? codec.read_part(bytes, info, part, arena) : codec.read(bytes, info, arena);
}

void CheckSize(const ImageInfo& info, int64_t max_pixels, const char* what = "the image") {
  if (info.width == 0 || info.height == 0 || info.channels == 0) {
    FailDamaged("the image is empty: ", info.width, "x", info.height, " pixels of ", info.channels,
                " channels");
  }
  const int64_t pixels = int64_t{info.width} * info.height;
  if (pixels > max_pixels) {
    Fail(ErrorKind::kBadData, what, " has ", info.width, "x", info.height, " pixels, past the limit of ",
         max_pixels, "; raise max_pixels if it is genuine");
  }
  const int64_t pixel_size = info.channels * static_cast<int64_t>(ByteSize(info.depth));
  if (pixel_size > INT_MAX / info.width) FailUnsupported("a row of 2 GiB or more");
  const int64_t needed = (pixels * pixel_size - 1) / kBytesPerAllowedPixel + 1;
  if (needed > max_pixels) {
    Fail(ErrorKind::kBadData, what, " has ", info.width, "x", info.height, " pixels of ", pixel_size,
         " bytes, past the limit of ", kBytesPerAllowedPixel, " bytes times ", max_pixels,
         "; raise max_pixels to ", needed, " if it is genuine");
  }
}

template <typename T>
void KeepFirstOfEqualChannels(const Layer& layer, int colours, const Pixels& to) {
  const Pixels& from = layer.pixels;
  for (int y = 0; y < from.height; ++y) {
    const T* pixel = from.Row<T>(y);
    T* labels = to.Row<T>(y);
    for (int x = 0; x < from.width; ++x, pixel += from.channels) {
      labels[x] = pixel[0];
      for (int c = 1; c < colours; ++c) {
        if (pixel[c] == pixel[0]) continue;
        if (colours != 3) {
          Fail(ErrorKind::kBadData, "a mask must hold one class number a pixel, but this one has ", colours,
               " bands or pages that differ; merge them into one, or save each as a file of its own");
        }
        Fail(ErrorKind::kBadData,
             "a mask must hold one class number a pixel, but this one has a colour at row ", layer.top + y,
             ", column ", layer.left + x,
             "; import it with mask_values that give each (red, green, blue) its class");
      }
    }
  }
}

template <typename T>
void InvertFirstChannel(const Pixels& image, T white) {
  for (int y = 0; y < image.height; ++y) {
    T* pixel = image.Row<T>(y);
    for (int x = 0; x < image.width; ++x, pixel += image.channels) *pixel = white - std::min(*pixel, white);
  }
}

// Returns the shrinking that it takes to use a level of a pyramid. Where its step does not divide the image's
// size, some writers stretch it to fit and others do not. Using it later keeps that under a quarter of a
// pixel.
int ShrinkFor(int step, const ImageInfo& info) {
  return info.width % step || info.height % step ? 2 * step : step;
}

// Returns the step of the coarsest level that the request allows, which is 1 for the image itself.
int LevelFor(const DecodeRequest& request, const ImageInfo& info) {
  for (int step = request.exact ? 1 : request.shrink; step > 1; step /= 2) {
    if (info.reductions & step && ShrinkFor(step, info) <= request.shrink) return step;
  }
  return 1;
}

// Returns the colours that the stored values stand for.
Layer Interpret(const Stored& stored, const ImageInfo& info, Arena& arena) {
  const Pixels image =
      stored.palette ? ApplyPalette(stored.pixels, *stored.palette, info.channels, arena) : stored.pixels;
  if (stored.black && info.depth == Depth::kU8) InvertFirstChannel<uint8_t>(image, 255);
  if (stored.black && info.depth == Depth::kU16) InvertFirstChannel<uint16_t>(image, stored.black);
  return {image, stored.left, stored.top};
}

bool HasNoDataOutsideClasses(const ImageInfo& info) {
  return info.no_data && !(*info.no_data >= 0 && *info.no_data <= UINT16_MAX) && info.depth != Depth::kI8;
}

// Leaves a mask as it is if 255 may be one of its classes.
Pixels IgnoreNoData(const Pixels& mask, double no_data, Arena& arena) {
  constexpr int kIgnored = 255;
  const Pixels classes = ReplaceNoData(mask, no_data, 0, arena);
  bool is_free = true;
  VisitDepth(mask.depth, [&](auto zero) {
    for (int y = 0; y < mask.height; ++y) {
      const auto* row = classes.Row<decltype(zero)>(y);
      is_free &=
          std::all_of(row, row + size_t(mask.width) * mask.channels, [](double v) { return v < kIgnored; });
    }
  });
  return is_free ? ReplaceNoData(mask, no_data, kIgnored, arena) : mask;
}

}  // namespace

float White(const ImageInfo& info) {
  if (info.white) return info.white;
  return VisitDepth(info.depth, [](auto zero) {
    using T = decltype(zero);
    return std::is_integral_v<T> ? static_cast<float>(std::numeric_limits<T>::max()) : 1.f;
  });
}

bool IsDeepPicture(const ImageInfo& info) {
  return info.depth == Depth::kU16 && (info.origin == Format::kPng || info.origin == Format::kTiff) &&
         !HasBands(info);
}

bool HasBands(const ImageInfo& info) {
  const int colours = info.channels - (info.opacity != Opacity::kUnstated);
  return colours != 1 && colours != 3;
}

std::string ScaleName(const ImageInfo& info) {
  return info.white ? Concat("0-to-", info.white) : Name(info.depth);
}

const char* Name(Format format) { return CodecFor(format).name; }

int CheckedSide(int64_t side) {
  if (side < 0 || side > kMaxSide) FailDamaged("the header gives the image a side of ", side, " pixels");
  return static_cast<int>(side);
}

Rect SamplesFor(Rect region, int step, const ImageInfo& info) {
  const auto ceiling = [step](int pixels) { return (pixels + step - 1) / step; };
  return {std::max(region.x0 / step - 1, 0), std::max(region.y0 / step - 1, 0),
          std::min(ceiling(region.x1) + 1, ceiling(info.width)),
          std::min(ceiling(region.y1) + 1, ceiling(info.height))};
}

ImageInfo Probe(Bytes bytes, int64_t max_pixels) {
  const Format format = Recognise(bytes);
  ImageInfo info = CodecFor(format).probe(bytes);
  info.format = format;
  if (format != Format::kFast) info.origin = format;
  info.max_pixels = max_pixels;
  CheckSize(info, max_pixels);
  return info;
}

ImageInfo ProbeForRegions(Bytes bytes, const FileParts* parts, int64_t max_pixels) {
  char start[kFastSignature.size()] = {};
  if (parts && parts->size() >= sizeof start) parts->Read(0, sizeof start, start);
  const std::optional<Format> format = FindSignature(parts ? Bytes(start, sizeof start) : bytes);
  if (!parts && format != Format::kTiff && format != Format::kFast) return Probe(bytes, max_pixels);
  ImageInfo info = format == Format::kFast ? fast::ProbeImage(bytes, parts) : ProbeTiff(bytes, parts);
  if (format != Format::kFast) info.format = info.origin = Format::kTiff;
  info.max_pixels = max_pixels;
  const bool is_addressable = std::max(info.width, info.height) < kMaxSideByRegions;
  CheckSize(info, is_addressable ? INT64_MAX : max_pixels);
  return info;
}

void CheckRegionSize(const ImageInfo& info, int width, int height) {
  ImageInfo part = info;
  part.width = width;
  part.height = height;
  if (width == info.width && height == info.height) return CheckSize(part, info.max_pixels);
  CheckSize(part, info.max_pixels, "the part of the image to be decoded");
}

ImageInfo Probe(const StoredArray& array, int64_t max_pixels) {
  ImageInfo info = Describe(array);
  info.max_pixels = max_pixels;
  CheckSize(info, max_pixels);
  return info;
}

Stored ReadStored(Bytes bytes, const ImageInfo& info, Arena& arena) {
  return CodecFor(info.format).read(bytes, info, arena);
}

Pixels Decode(Bytes bytes, const ImageInfo& info, Arena& arena) {
  return Interpret(ReadStored(bytes, info, arena), info, arena).pixels;
}

Pixels DecodeMask(Bytes bytes, const ImageInfo& info, Arena& arena) {
  return DecodeMask(bytes, info, {0, 0, info.width, info.height}, arena).pixels;
}

Layer DecodeMask(Bytes bytes, const ImageInfo& info, Rect region, Arena& arena) {
  // What becomes of such a value depends on all the others.
  if (HasNoDataOutsideClasses(info)) region = {0, 0, info.width, info.height};
  const Stored stored = ReadPart(bytes, info, region, arena);
  Layer part{stored.pixels, stored.left, stored.top};
  if (HasNoDataOutsideClasses(info)) part.pixels = IgnoreNoData(part.pixels, *info.no_data, arena);
  const Pixels& values = part.pixels;
  if (values.channels == 1) return part;
  const Pixels mask = Pixels::Allocate(arena, values.width, values.height, 1, values.depth);
  VisitDepth(values.depth, [&](auto zero) {
    KeepFirstOfEqualChannels<decltype(zero)>(part, values.channels - info.alpha, mask);
  });
  return {mask, part.left, part.top};
}

Decoded DecodeRegion(const StoredArray& array, const ImageInfo& info, Rect region, Arena& arena) {
  const Rect samples = SamplesFor(region, 1, info);
  return {{{CopyRegion(array, samples, arena), samples.x0, samples.y0}}};
}

DecodeRequest Effective(DecodeRequest request, const ImageInfo& info) {
  if (info.format == Format::kJpeg) {
    request.shrink = std::min(request.shrink, kMaxJpegShrink);
    return request;
  }
  request.shrink = ShrinkFor(LevelFor(request, info), info);
  request.exact = request.shrink == 1;
  request.grey = false;
  return request;
}

Decoded DecodeRegion(Bytes bytes, const ImageInfo& info, const DecodeRequest& wanted, Arena& arena) {
  const DecodeRequest request = Effective(wanted, info);
  if (info.format == Format::kJpeg) return DecodeJpegRegion(bytes, info, request, arena);
  if (const int step = LevelFor(request, info); step > 1) {
    const Rect samples = SamplesFor(request.region, step, info);
    Layer layer = Interpret(ReadTiffLevel(bytes, info, samples, step, arena), info, arena);
    layer.step_x = layer.step_y = step;
    return {{layer}};
  }
  if (info.format == Format::kRaw || info.format == Format::kNpy) {
    const StoredArray array = info.format == Format::kRaw ? ParseRaw(bytes) : ParseNpy(bytes);
    return DecodeRegion(array, info, request.region, arena);
  }
  // Spare pixels around a window that lies on a TIFF's grid of tiles would cost a ring of further tiles.
  const Rect part = info.format == Format::kTiff ? request.region : SamplesFor(request.region, 1, info);
  return {{Interpret(ReadPart(bytes, info, part, arena), info, arena)}};
}

}  // namespace tfpicpac
