// Decoding images. The format is recognised from the bytes, which are untrusted: every function here either
// succeeds or throws Error(kBadData). None prints, and all may run on many threads at once.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ops/common/arena.h"
#include "ops/common/bytes.h"
#include "ops/common/file_parts.h"
#include "ops/common/layer.h"
#include "ops/common/pixels.h"

namespace tfpicpac {

enum class Format : uint8_t { kJpeg, kPng, kWebp, kTiff, kBmp, kGif, kNpy, kRaw, kFast };

// In lower case, such as "jpeg".
const char* Name(Format format);

constexpr int64_t kDefaultMaxPixels = int64_t{1} << 29;

// What a file says of its last channel. Arrays and some TIFFs say nothing, so theirs may be infrared or
// depth.
enum class Opacity : uint8_t { kUnstated, kStraight, kPremultiplied };

// What the header says, in the terms that decoding delivers: palettes are expanded, CMYK is RGB, and values
// of fewer than 8 bits are stretched to 0-255.
struct ImageInfo {
  Format format = Format::kRaw;
  int width = 0, height = 0;  // as stored, before any turn
  int channels = 0;           // grey, grey and alpha, RGB, RGBA, or any number of bands
  bool alpha = false;         // whether the last channel comes after grey or RGB, and is no colour
  Depth depth = Depth::kU8;
  int orientation = 1;  // EXIF's 1-8; 1 if absent or invalid
  Opacity opacity = Opacity::kUnstated;
  float white = 0;                     // where it is stated, and is not the type's: 4095 in a 12-bit TIFF
  std::optional<double> no_data = {};  // the value of missing samples, in an image of more than 8 bits
  Format origin = Format::kRaw;        // `format`, or the one that a fast image was made from
  int reductions = 0;  // the sum of the powers of two by which the levels of a TIFF's pyramid are smaller
  int64_t max_pixels = kDefaultMaxPixels;  // the probe's limit, which holds for each region that is decoded
  const FileParts* parts = nullptr;        // if set, the file is read from there, and its `bytes` are empty
};

// The stated white, or else an integer type's largest value, or 1 in a float.
float White(const ImageInfo& info);

// The type, such as "uint16", or the range where white is stated, such as "0-to-4095".
std::string ScaleName(const ImageInfo& info);

// Whether the channels are neither grey nor RGB, with or without a stated opacity.
bool HasBands(const ImageInfo& info);

// Whether it is a picture file of 9 to 16 bits of grey or RGB, and not an array or bands.
bool IsDeepPicture(const ImageInfo& info);

// The same in colour. Grey may be a measurement, such as depth.
inline bool IsDeepPhoto(const ImageInfo& info) { return IsDeepPicture(info) && info.channels >= 3; }

// Reads the header alone, and refuses an image of more than `max_pixels`, or of more than 8 bytes for each of
// them, before anything is allocated for it. The functions below take the `info` that it gave for their
// bytes.
ImageInfo Probe(Bytes bytes, int64_t max_pixels);

// The same for an image of which only regions are wanted, from `parts` unless that is null. A TIFF may then
// be past the limit, as long as no region is.
ImageInfo ProbeForRegions(Bytes bytes, const FileParts* parts, int64_t max_pixels);

// Throws if so much of the image is past the limit that it was probed with.
void CheckRegionSize(const ImageInfo& info, int width, int height);

// The whole image as stored, not turned upright, in RGB order. A JPEG equals libjpeg-turbo's accurate decode.
Pixels Decode(Bytes bytes, const ImageInfo& info, Arena& arena);

// A label image as stored, in one channel. A palette gives its indices and grey of fewer than 8 bits is not
// stretched, so the depth is `info`'s but the channels are not. Alpha is ignored; colour must be grey.
// A no-data value that could be no class number, such as -9999, becomes the ignored 255.
Pixels DecodeMask(Bytes bytes, const ImageInfo& info, Arena& arena);

// The same for a part that holds at least `region`, which is inside the image and not empty.
Layer DecodeMask(Bytes bytes, const ImageInfo& info, Rect region, Arena& arena);

// A copy of an image that was stored with this EXIF orientation, or the image itself if it needs no turn.
Pixels TurnUpright(const Pixels& stored, int orientation, Arena& arena);

// Returns the request without the freedoms that this image's decoder has no use for. Requests that are then
// equal get equal pixels.
DecodeRequest Effective(DecodeRequest request, const ImageInfo& info);

Decoded DecodeRegion(Bytes bytes, const ImageInfo& info, const DecodeRequest& request, Arena& arena);

// Returns the image with `replacement` in place of each `no_data`, which may be NaN. It is copied if need be.
Pixels ReplaceNoData(const Pixels& image, double no_data, int replacement, Arena& arena);

// These two take an image whose last channel is opacity, which is full at `white`.

// Returns a copy whose colours are no longer multiplied by their opacity.
Pixels Unpremultiply(const Pixels& image, double white, Arena& arena);

// Returns the image as it looks on a white page. Opaque pixels and the last channel keep their values.
Pixels LayOnWhite(const Pixels& image, double white, Arena& arena);

// Tells a format from the first 18 bytes. PicPac's raw arrays have no signature.
std::optional<Format> FindSignature(Bytes bytes);

// Throws for anything but a Format, naming what the bytes are instead where that is known.
Format Recognise(Bytes bytes);

// A progressive, arithmetic-coded or several-scan JPEG as one Huffman-coded scan, which our own decoder and
// the seek index can take. The coefficients and metadata stay. Empty if it is that already, or cannot be.
// Decode must have succeeded on it, since only that checks the limits and looks for damage.
std::string ToBaselineJpeg(Bytes bytes);

}  // namespace tfpicpac
