// The fast way to a PNG's rows: all of them are inflated in one call, then unfiltered together.
#include <libdeflate.h>

#include <memory>

#include "ops/codecs/formats.h"
#include "ops/codecs/png.h"

namespace tfpicpac {
namespace {

// Whether the header ends in the standard compression and filtering, and no interlacing.
bool IsPlain(Bytes header) { return header.substr(10) == Bytes("\0\0\0", 3); }

// The zlib stream that the IDAT chunks hold, if they and the chunks before them are sound.
std::optional<Bytes> FindStream(const Png& png, Arena& arena) {
  Bytes stream;
  char* joined = nullptr;
  bool seen_pixels = false, seen_palette = false;
  for (Bytes rest = png.file.substr(Png::kSignatureSize); rest.size() >= Png::kChunkOverhead;) {
    const size_t length = LoadBig32(rest.data());
    const Bytes type = rest.substr(4, 4), data = rest.substr(8, length);
    if (seen_pixels && type != "IDAT") break;
    if (length > rest.size() - Png::kChunkOverhead) return std::nullopt;
    if (!IsCrcIgnored(type) && libdeflate_crc32(0, type.data(), 4 + length) != LoadBig32(&rest[8 + length])) {
      return std::nullopt;
    }
    if (type == "IDAT" && !seen_pixels) {
      seen_pixels = true;
      stream = data;
    } else if (type == "IDAT") {
      if (!joined) stream.copy(joined = arena.Allocate<char>(png.file.size()), stream.size());
      stream = {joined, stream.size() + data.copy(joined + stream.size(), length)};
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
  return stream;
}

// Deflate with a window of at most 32 KiB and no preset dictionary.
bool HasZlibHeader(Bytes stream) {
  return stream.size() >= 2 && (LoadBig16(stream.data()) & 0x8F20) == 0x0800 &&
         LoadBig16(stream.data()) % 31 == 0;
}

}  // namespace

std::optional<Pixels> ReadRowsWithLibdeflate(const Png& png, Arena& arena) {
  const std::optional<Bytes> stream = FindStream(png, arena);
  if (!stream || !HasZlibHeader(*stream)) return std::nullopt;
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  const int row_size = png.row_size();
  const size_t size = (png.row_size() + 1) * png.height;
  const Pixels rows{arena.Allocate<uint8_t>(size), row_size, row_size, png.height};
  // The chunks' CRCs make zlib's own sum redundant, so the stream is read as bare deflate.
  if (!inflater ||
      libdeflate_deflate_decompress(inflater.get(), stream->data() + 2, stream->size() - 2, rows.data, size,
                                    nullptr) != LIBDEFLATE_SUCCESS ||
      !UnfilterPng(rows, (png.samples * png.bits + 7) / 8, arena)) {
    return std::nullopt;
  }
  return rows;
}

}  // namespace tfpicpac
