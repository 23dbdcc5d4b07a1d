// The fast way to a PNG's rows: all that are needed are inflated in one call, then unfiltered together.
#include <libdeflate.h>

#include "ops/codecs/deflate/inflate.h"
#include "ops/codecs/formats.h"
#include "ops/codecs/png.h"

namespace tfpicpac {
namespace {

// Whether the header ends in the standard compression and filtering, and no interlacing.
bool IsPlain(Bytes header) { return header.substr(10) == Bytes("\0\0\0", 3); }

struct PixelStream {
  Bytes bytes;
  bool is_complete;  // whether another chunk follows, so that the file was not cut within the stream
};

// The zlib stream that the IDAT chunks hold, if they and the chunks before them are sound.
std::optional<PixelStream> FindStream(const Png& png, Arena& arena) {
  char* const joined = arena.Allocate<char>(png.file.size() + deflate::kSlack);
  size_t size = 0;
  bool seen_pixels = false, seen_palette = false, is_complete = false;
  for (Bytes rest = png.file.substr(Png::kSignatureSize); rest.size() >= Png::kChunkOverhead;) {
    const size_t length = LoadBig32(rest.data());
    const Bytes type = rest.substr(4, 4), data = rest.substr(8, length);
    is_complete = seen_pixels && type != "IDAT";
    if (is_complete) break;
    if (length > rest.size() - Png::kChunkOverhead) return std::nullopt;
    if (!IsCrcIgnored(type) && libdeflate_crc32(0, type.data(), 4 + length) != LoadBig32(&rest[8 + length])) {
      return std::nullopt;
    }
    if (type == "IDAT") {
      seen_pixels = true;
      size += data.copy(joined + size, length);
    } else if (type == "PLTE") {
      if (seen_palette || length == 0 || length % 3 || length > 3 * 256) return std::nullopt;
      seen_palette = true;
    } else if (type == "IHDR") {
      if (rest.data() != &png.file[Png::kSignatureSize] || !IsPlain(data)) return std::nullopt;
    } else if (type[0] < 'a') {  // unknown, and marked as critical
      return std::nullopt;
    }
    rest.remove_prefix(length + Png::kChunkOverhead);
  }
  if (png.indexed && !seen_palette) return std::nullopt;
  std::memset(joined + size, 0, deflate::kSlack);
  return PixelStream{{joined, size}, is_complete};
}

}  // namespace

std::optional<Pixels> ReadRowsQuickly(const Png& png, int width, int height, Arena& arena) {
  const std::optional<PixelStream> stream = FindStream(png, arena);
  if (!stream || !deflate::HasZlibHeader(stream->bytes)) return std::nullopt;
  if (!stream->is_complete) height = png.height;
  const size_t filtered_size = png.row_size() + 1, size = filtered_size * height;
  uint8_t* const data = arena.Allocate<uint8_t>(size + deflate::kSlack);
  // The chunks' CRCs make zlib's own sum redundant, so the stream is read as bare Deflate.
  const Bytes bare = stream->bytes.substr(deflate::kZlibHeaderSize);
  const bool inflated = height < png.height ? deflate::InflateStart(bare, data, size)
                                            : deflate::InflateAll(bare, data, size).has_value();
  // No filter looks to the right, so the ends of the rows need not be unfiltered.
  const int kept = png.BytesOf(width);
  const Pixels rows{data, kept, kept, height};
  if (!inflated || !UnfilterPng(rows, filtered_size, png.BytesOf(1), arena)) return std::nullopt;
  return rows;
}

}  // namespace tfpicpac
