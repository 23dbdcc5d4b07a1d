// The fast way to a PNG's rows: all that are needed are inflated in one call, then unfiltered together.
#include <libdeflate.h>

#include <algorithm>
#include <memory>

#include "ops/codecs/formats.h"
#include "ops/codecs/png.h"

namespace tfpicpac {
namespace {

// Whether the header ends in the standard compression and filtering, and no interlacing.
bool IsPlain(Bytes header) { return header.substr(10) == Bytes("\0\0\0", 3); }

struct PixelStream {
  Bytes bytes;
  bool
      is_complete;  // whether another chunk follows, so that the file was not cut between two of the stream's
};

// The zlib stream that the IDAT chunks hold, if they and the chunks before them are sound.
std::optional<PixelStream> FindStream(const Png& png, Arena& arena) {
  Bytes stream;
  char* joined = nullptr;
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
  return PixelStream{stream, is_complete};
}

// Deflate with a window of at most 32 KiB and no preset dictionary.
bool HasZlibHeader(Bytes stream) {
  return stream.size() >= 2 && (LoadBig16(stream.data()) & 0x8F20) == 0x0800 &&
         LoadBig16(stream.data()) % 31 == 0;
}

// Returns the first `wanted` of the `all` bytes that a stream of Deflate holds, or null.
//
// libdeflate cannot be asked to stop, but it does when the next match or stored block has no room, and does
// not say how far it came. So a mark is put after the wanted bytes, and they are there if it has been written
// over.
uint8_t* InflateStart(Bytes stream, size_t wanted, size_t all, Arena& arena) {
  constexpr uint64_t kMark = 0xC3A5'5A3C'9669'E11E;
  constexpr size_t kMarkAfter = 128;  // further than libdeflate scribbles past a match
  constexpr size_t kRoomForMatch = 512, kRoomForStoredBlock = kRoomForMatch + UINT16_MAX;
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) return nullptr;
  uint8_t* const to = arena.Allocate<uint8_t>(std::min(wanted + kRoomForStoredBlock, all));
  for (const size_t room : {kRoomForMatch, kRoomForStoredBlock}) {
    const size_t size = std::min(wanted + room, all);
    if (size < all) Store(to + wanted + kMarkAfter, kMark);
    const libdeflate_result result =
        libdeflate_deflate_decompress(inflater.get(), stream.data(), stream.size(), to, size, nullptr);
    if (size == all) return result == LIBDEFLATE_SUCCESS ? to : nullptr;
    if (result != LIBDEFLATE_INSUFFICIENT_SPACE) return nullptr;
    if (Load<uint64_t>(to + wanted + kMarkAfter) != kMark) return to;
  }
  return nullptr;
}

}  // namespace

std::optional<Pixels> ReadRowsWithLibdeflate(const Png& png, int width, int height, Arena& arena) {
  const std::optional<PixelStream> stream = FindStream(png, arena);
  if (!stream || !HasZlibHeader(stream->bytes)) return std::nullopt;
  if (!stream->is_complete) height = png.height;
  const size_t filtered_size = png.row_size() + 1;
  // The chunks' CRCs make zlib's own sum redundant, so the stream is read as bare deflate.
  uint8_t* data =
      InflateStart(stream->bytes.substr(2), filtered_size * height, filtered_size * png.height, arena);
  if (!data) return std::nullopt;
  // No filter looks to the right, so the ends of the rows can go before they are unfiltered.
  const int kept = png.BytesOf(width < png.width - png.width / 8 ? width : png.width);
  for (size_t y = 1; y < static_cast<size_t>(height) && kept + 1u < filtered_size; ++y) {
    std::memmove(data + y * (kept + 1), data + y * filtered_size, kept + 1);
  }
  const Pixels rows{data, kept, kept, height};
  return UnfilterPng(rows, png.BytesOf(1), arena) ? std::optional(rows) : std::nullopt;
}

}  // namespace tfpicpac
