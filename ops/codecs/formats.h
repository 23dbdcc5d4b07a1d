// What each format's file offers to codec.cc, and the little that they share.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "ops/codecs/codec.h"
#include "ops/codecs/palette.h"
#include "ops/common/error.h"

namespace tfpicpac {

// Values as the file holds them. With a palette they are bytes, and the first channel stands for its entries.
struct Stored {
  Pixels pixels;
  const Palette* palette = nullptr;  // in the arena
  uint16_t black = 0;                // of the first channel; above 0 where 0 is white
  int left = 0, top = 0;             // where `pixels` starts, if it is only a part of the image
};

// A probe need not check the size against any limit, nor set `format`: Probe does both.
ImageInfo ProbeJpeg(Bytes bytes);
ImageInfo ProbePng(Bytes bytes);
ImageInfo ProbeWebp(Bytes bytes);
ImageInfo ProbeTiff(Bytes bytes);
ImageInfo ProbeBmp(Bytes bytes);
ImageInfo ProbeGif(Bytes bytes);

Stored ReadJpeg(Bytes bytes, const ImageInfo& info, Arena& arena);
Stored ReadPng(Bytes bytes, const ImageInfo& info, Arena& arena);
Stored ReadWebp(Bytes bytes, const ImageInfo& info, Arena& arena);
Stored ReadTiff(Bytes bytes, const ImageInfo& info, Arena& arena);
Stored ReadBmp(Bytes bytes, const ImageInfo& info, Arena& arena);
Stored ReadGif(Bytes bytes, const ImageInfo& info, Arena& arena);

// These give at least that part of the image.
Stored ReadPngPart(Bytes bytes, const ImageInfo& info, Rect part, Arena& arena);
Stored ReadWebpPart(Bytes bytes, const ImageInfo& info, Rect part, Arena& arena);
Stored ReadTiffPart(Bytes bytes, const ImageInfo& info, Rect part, Arena& arena);

// The file is read from `parts` unless that is null.
ImageInfo ProbeTiff(Bytes bytes, const FileParts* parts);
// `step` is 1 or among the image's `reductions`, and `part` is in that level's samples. A level whose size
// was rounded down lacks the last row or column.
Stored ReadTiffLevel(Bytes bytes, const ImageInfo& info, Rect part, int step, Arena& arena);

Decoded DecodeJpegRegion(Bytes bytes, const ImageInfo& info, const DecodeRequest& request, Arena& arena);

// The whole image, by the reader of its format.
Stored ReadStored(Bytes bytes, const ImageInfo& info, Arena& arena);

// The orientation tag of an EXIF block, with or without its "Exif" prefix; 1 if there is no valid one.
int ExifOrientation(Bytes exif);

// A no-data value in this type, unless the type cannot hold it. Writers round the ends of float's range.
template <typename T>
std::optional<T> NoDataAs(double value) {
  constexpr double kLowest = std::numeric_limits<T>::lowest(), kLargest = std::numeric_limits<T>::max();
  if constexpr (std::is_integral_v<T>) {
    if (!(value >= kLowest && value <= kLargest) || value != std::floor(value)) return std::nullopt;
  }
  return static_cast<T>(std::isfinite(value) ? std::clamp(value, kLowest, kLargest) : value);
}

// The samples that a Layer must hold for `region`, on a grid of this step.
Rect SamplesFor(Rect region, int step, const ImageInfo& info);

// A side that a header states, if an int can hold it.
int CheckedSide(int64_t side);

template <typename... Parts>
[[noreturn]] void FailDamaged(const Parts&... parts) {
  Fail(ErrorKind::kBadData, parts..., "; replace the image with an intact copy");
}

template <typename... Parts>
[[noreturn]] void FailUnsupported(const Parts&... parts) {
  Fail(ErrorKind::kBadData, parts..., " is not supported; convert the image to JPEG, PNG or .npy");
}

[[noreturn]] inline void FailTooShort(const char* format, Bytes bytes, int width, int height) {
  FailDamaged(format, " data ends early: ", bytes.size(), " bytes cannot hold ", width, "x", height,
              " pixels");
}

inline bool StartsWith(Bytes bytes, Bytes prefix) { return bytes.substr(0, prefix.size()) == prefix; }
inline uint16_t LoadBig16(const void* from) { return __builtin_bswap16(Load<uint16_t>(from)); }
inline uint32_t LoadBig32(const void* from) { return __builtin_bswap32(Load<uint32_t>(from)); }

// For a format in which the second or fourth channel is always straight opacity.
inline ImageInfo GreyOrRgb(int width, int height, int channels) {
  const bool alpha = channels % 2 == 0;
  return {{}, width, height, channels, alpha, Depth::kU8, 1, alpha ? Opacity::kStraight : Opacity::kUnstated};
}

}  // namespace tfpicpac
