// A JPEG's size and orientation, from a walk over its markers that costs far less than starting libjpeg.
#include <algorithm>

#include "ops/codecs/formats.h"

namespace tfpicpac {
namespace {

constexpr int kProgressive = 0xC2, kArithmetic = 0xC9, kArithmeticProgressive = 0xCA;
constexpr int kEnd = 0xD9, kScan = 0xDA, kApp1 = 0xE1;

bool IsFrame(int marker) { return marker >> 4 == 0xC && marker != 0xC4 && marker != 0xC8 && marker != 0xCC; }

bool HasLength(int marker) { return marker > 0x01 && marker != 0xFF && (marker < 0xD0 || marker > 0xD8); }

void ParseFrame(int marker, Bytes segment, ImageInfo& info) {
  if (marker > kProgressive && marker != kArithmetic && marker != kArithmeticProgressive) {
    FailUnsupported("lossless or hierarchical JPEG");
  }
  const uint8_t* frame = Data(segment);
  if (segment.size() < 6 || segment.size() != 6u + 3 * frame[5])
    FailDamaged("the JPEG frame header is corrupt");
  const int precision = frame[0], components = frame[5];
  if (precision != 8) FailUnsupported(precision, "-bit JPEG");
  if (components != 1 && components != 3 && components != 4) FailUnsupported(components, "-channel JPEG");
  info.height = LoadBig16(frame + 1);
  info.width = LoadBig16(frame + 3);
  info.channels = components == 1 ? 1 : 3;
}

}  // namespace

ImageInfo ProbeJpeg(Bytes bytes) {
  ImageInfo info;
  bool has_exif = false;
  // Like libjpeg, pass over fill bytes and anything else between segments.
  for (size_t at = 2;;) {
    at = bytes.find('\xFF', at);
    if (at == Bytes::npos || at + 4 > bytes.size()) FailDamaged("JPEG data ends inside the header");
    const int marker = Data(bytes)[++at];
    if (marker == kScan || marker == kEnd) break;
    if (!HasLength(marker)) continue;
    const size_t length = std::max<size_t>(LoadBig16(&bytes[at + 1]), 2);
    if (at + 1 + length > bytes.size()) FailDamaged("JPEG data ends inside the header");
    const Bytes segment = bytes.substr(at + 3, length - 2);
    at += 1 + length;
    if (IsFrame(marker) && !info.channels) {
      ParseFrame(marker, segment, info);
    } else if (marker == kApp1 && !has_exif && StartsWith(segment, "Exif")) {
      info.orientation = ExifOrientation(segment);
      has_exif = true;
    }
  }
  if (!info.channels) FailDamaged("the JPEG has no frame header");
  return info;
}

}  // namespace tfpicpac
