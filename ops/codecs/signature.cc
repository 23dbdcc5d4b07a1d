// Telling what a file is from its first bytes.
#include <cctype>
#include <iomanip>
#include <sstream>
#include <string>

#include "ops/codecs/array.h"
#include "ops/codecs/codec.h"
#include "ops/codecs/formats.h"
#include "ops/common/fast_signature.h"

namespace tfpicpac {
namespace {

using namespace std::string_view_literals;

bool Has(Bytes bytes, size_t offset, Bytes text) {
  return offset <= bytes.size() && StartsWith(bytes.substr(offset), text);
}

struct Stranger {
  size_t offset;
  Bytes signature;
  const char* name;
};

constexpr Stranger kOtherImages[] = {
    {4, "ftypavi", "AVIF"},
    {4, "ftyphe", "HEIC"},
    {4, "ftypmif1", "HEIF"},
    {4, "ftypmsf1", "HEIF"},
    {0, "\xFF\x0A", "JPEG XL"},
    {4, "JXL ", "JPEG XL"},
    {4, "jP  ", "JPEG 2000"},
    {0, "\xFF\x4F\xFF\x51", "JPEG 2000"},
    {0, "\x76\x2F\x31\x01", "OpenEXR"},
    {0, "8BPS", "Photoshop's format"},
    {128, "DICM", "DICOM"},
    {0, "<svg", "SVG"},
    {0, "%PDF", "PDF"},
};

constexpr Stranger kOtherFiles[] = {
    {4, "ftyp", "a video"},
    {0, "PK\x03\x04", "a ZIP or .npz archive"},
    {0, "\x1F\x8B", "a gzip archive"},
    {0, "\0\x05\x16\x07"sv, "macOS metadata about another file"},
    {0, "version https://git-lfs", "a Git LFS pointer (`git lfs pull` fetches the file)"},
};

[[noreturn]] void FailUnknown(Bytes bytes) {
  if (bytes.empty()) FailDamaged("the image is empty (0 bytes)");
  for (const Stranger& other : kOtherImages) {
    if (Has(bytes, other.offset, other.signature)) FailUnsupported(other.name);
  }
  if (bytes.size() > 2 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '7' &&
      std::isspace(Data(bytes)[2])) {
    FailUnsupported("Netpbm (PBM, PGM or PPM)");
  }
  for (const Stranger& other : kOtherFiles) {
    if (Has(bytes, other.offset, other.signature)) {
      Fail(ErrorKind::kBadData, "this is ", other.name, ", not an image; remove or replace it");
    }
  }
  std::string start(bytes.substr(0, 256));
  for (char& letter : start) letter = letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
  if (start.find("<html") != Bytes::npos || start.find("<!doctype html") != Bytes::npos) {
    Fail(ErrorKind::kBadData, "this is an HTML page, not an image; download the image again");
  }
  if (start.find("<svg") != Bytes::npos) FailUnsupported("SVG");
  std::ostringstream hex;
  for (uint8_t byte : bytes.substr(0, 8))
    hex << ' ' << std::hex << std::setw(2) << std::setfill('0') << +byte;
  Fail(ErrorKind::kBadData, "not an image in a known format (it starts with", hex.str(),
       "); use JPEG, PNG, WebP, TIFF, BMP, GIF or .npy");
}

}  // namespace

std::optional<Format> FindSignature(Bytes bytes) {
  if (StartsWith(bytes, "\xFF\xD8\xFF")) return Format::kJpeg;
  if (StartsWith(bytes, "\x89PNG\r\n\x1A\n")) return Format::kPng;
  if (StartsWith(bytes, "RIFF") && Has(bytes, 8, "WEBP")) return Format::kWebp;
  for (Bytes signature : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (StartsWith(bytes, signature)) return Format::kTiff;
  }
  // Text may start with "BM" too, but lacks the zeros that end the size of a BMP's header.
  if (StartsWith(bytes, "BM") && Has(bytes, 16, "\0\0"sv)) return Format::kBmp;
  if (StartsWith(bytes, "GIF87a") || StartsWith(bytes, "GIF89a")) return Format::kGif;
  if (StartsWith(bytes, "\x93NUMPY")) return Format::kNpy;
  if (IsFastImage(bytes)) return Format::kFast;
  return std::nullopt;
}

Format Recognise(Bytes bytes) {
  if (const std::optional<Format> format = FindSignature(bytes)) return *format;
  if (HasRawHeader(bytes)) return Format::kRaw;
  FailUnknown(bytes);
}

}  // namespace tfpicpac
