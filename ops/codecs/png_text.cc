// The orientation of a PNG, which some writers keep in a text chunk.
#include <libdeflate.h>

#include <charconv>
#include <memory>
#include <string>

#include "ops/codecs/formats.h"
#include "ops/codecs/png.h"

namespace tfpicpac {
namespace {

constexpr size_t kLongestText = 1 << 20;

// Empty if there is no such character.
Bytes After(Bytes text, char end) {
  const size_t at = text.find(end);
  return at == Bytes::npos ? Bytes() : text.substr(at + 1);
}

// Empty if the stream is damaged or too long.
std::string InflateText(Bytes stream) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  for (size_t room = 1 << 14; room <= kLongestText; room *= 8) {
    std::string text(room, '\0');
    size_t size = 0;
    const auto result =
        libdeflate_zlib_decompress(inflater.get(), stream.data(), stream.size(), text.data(), room, &size);
    if (result == LIBDEFLATE_SUCCESS) return text.substr(0, size);
    if (result != LIBDEFLATE_INSUFFICIENT_SPACE) break;
  }
  return {};
}

// After the keyword, zTXt has a method. iTXt has a flag for compression, a method, a language and a
// translation.
std::string TextOf(Bytes chunk) {
  const Bytes rest = After(chunk, '\0');
  if (rest.size() < 2) return {};
  if (StartsWith(chunk, "tEXt")) return std::string(rest);
  if (StartsWith(chunk, "zTXt")) return InflateText(rest.substr(1));
  const Bytes text = After(After(rest.substr(2), '\0'), '\0');
  return rest[0] ? InflateText(text) : std::string(text);
}

// ImageMagick writes an empty line, a line with the profile's name, one with its size, and lines of hex
// digits.
std::string FromRawProfile(Bytes text) {
  std::string bytes;
  for (text = After(After(After(text, '\n'), '\n'), '\n'); text.size() >= 2;) {
    uint8_t byte = 0;
    const bool is_pair = std::from_chars(text.data(), text.data() + 2, byte, 16).ptr == text.data() + 2;
    if (is_pair) bytes += static_cast<char>(byte);
    text.remove_prefix(is_pair ? 2 : 1);
  }
  return bytes;
}

}  // namespace

int PngTextOrientation(const Png& png) {
  const int tag = ExifOrientation(FromRawProfile(TextOf(png.exif_text)));
  return tag ? tag : XmpOrientation(TextOf(png.xmp_text));
}

}  // namespace tfpicpac
