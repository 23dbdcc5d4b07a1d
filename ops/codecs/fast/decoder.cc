// Decoding the tiles of a fast image that a region touches.
#include <zstd.h>

#include <memory>
#include <vector>

#include "ops/codecs/fast/bit_packing.h"
#include "ops/codecs/fast/fast.h"
#include "ops/codecs/fast/header.h"
#include "ops/codecs/fast/residuals.h"
#include "ops/common/file_parts.h"

namespace tfpicpac::fast {
namespace {

// An image's bytes, in memory or on disk.
class Input {
 public:
  Input(Bytes bytes, const FileParts* parts) : bytes_(bytes), parts_(parts) {}

  // The result is valid until the next call.
  Bytes Range(uint64_t offset, uint64_t count) {
    if (offset + count > size()) FailDamaged("the fast image ends early, after ", size(), " bytes");
    if (!parts_) return bytes_.substr(offset, count);
    if (count > static_cast<uint64_t>(parts_->max_bytes())) {
      Fail(ErrorKind::kBadData, "a row of tiles has ", count, " bytes, past the limit of ",
           parts_->max_bytes(), "; raise max_record_bytes if it is really that large");
    }
    if (count > buffer_.size()) buffer_.resize(count);
    parts_->Read(offset, count, buffer_.data());
    return {buffer_.data(), count};
  }

  Header ReadHeader() {
    const auto header = Load<Header>(Range(0, sizeof(Header)).data());
    header.Verify(size());
    return header;
  }

 private:
  uint64_t size() const { return parts_ ? parts_->size() : bytes_.size(); }

  Bytes bytes_;
  const FileParts* parts_;
  std::string buffer_;
};

const Palette* ReadPalette(Input& input, const Header& header, Arena& arena) {
  if (header.palette_entries == 0) return nullptr;
  Palette* palette = Palette::Black(arena);
  const size_t entry_bytes = header.palette_channels;
  const Bytes entries = input.Range(sizeof header, header.palette_entries * entry_bytes);
  for (size_t i = 0; i < header.palette_entries; ++i) {
    std::memcpy(palette->entries[i], &entries[i * entry_bytes], entry_bytes);
  }
  return palette;
}

// Fills `bounds` with where tile `first` starts, and where it and each of the following ends.
void ReadBounds(Input& input, const Header& header, uint64_t first, std::vector<uint32_t>& bounds) {
  const size_t implied = first == 0 ? 1 : 0;  // the first tile starts at 0
  const Bytes ends = input.Range(header.table_start() + (first + implied - 1) * sizeof(uint32_t),
                                 (bounds.size() - implied) * sizeof(uint32_t));
  bounds[0] = 0;
  std::memcpy(&bounds[implied], ends.data(), ends.size());
  if (!std::is_sorted(bounds.begin(), bounds.end())) FailDamaged("the fast image's tiles are out of order");
}

// Returns whether the frame held exactly `count` bytes.
bool Decompress(Bytes frame, size_t count, uint8_t* to) {
  // The library would also take its formats of old, for which it allocates what they ask.
  if (frame.size() < sizeof(uint32_t) || Load<uint32_t>(frame.data()) != ZSTD_MAGICNUMBER ||
      ZSTD_findFrameCompressedSize(frame.data(), frame.size()) != frame.size()) {
    return false;
  }
  thread_local std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(nullptr, ZSTD_freeDCtx);
  if (!context) context.reset(ZSTD_createDCtx());
  if (!context) throw std::bad_alloc();
  return ZSTD_decompressDCtx(context.get(), to, count, frame.data(), frame.size()) == count;
}

class TileDecoder {
 public:
  TileDecoder(const Header& header, Arena& arena)
      : values_(arena.Allocate<uint8_t>(header.largest_tile_bytes())),
        sums_(arena.Allocate<uint8_t>(header.Tile(0, 0).width() * header.pixel_bytes())) {}

  // Fills `rows`, which are those after the first `skipped` of a tile that has `height`. Returns false if the
  // tile is damaged.
  bool Decode(Bytes tile, int height, int skipped, const Pixels& rows) const {
    if (tile.empty()) return false;
    const size_t row_bytes = rows.row_bytes(), count = height * row_bytes;
    const Bytes body = tile.substr(1);
    switch (static_cast<Method>(tile[0])) {
      case Method::kPackedResiduals:
        if (!Unpack(body, count, (skipped + rows.height) * row_bytes, values_)) return false;
        SumResiduals(values_, skipped, rows, sums_);
        return true;
      case Method::kZstdResiduals:
        if (!Decompress(body, count, values_)) return false;
        SumResiduals(values_, skipped, rows, sums_);
        return true;
      case Method::kZstdValues:
        if (!Decompress(body, count, values_)) return false;
        for (int y = 0; y < rows.height; ++y) {
          std::memcpy(rows.Row(y), values_ + (skipped + y) * row_bytes, row_bytes);
        }
        return true;
    }
    return false;
  }

 private:
  uint8_t *values_, *sums_;
};

}  // namespace

ImageInfo ProbeImage(Bytes bytes) { return ProbeImage(bytes, nullptr); }

ImageInfo ProbeImage(Bytes bytes, const FileParts* parts) {
  ImageInfo info = Input(bytes, parts).ReadHeader().Describe();
  info.parts = parts;
  return info;
}

Stored ReadImage(Bytes bytes, const ImageInfo& info, Arena& arena) {
  return ReadImagePart(bytes, info, {0, 0, info.width, info.height}, arena);
}

Stored ReadImagePart(Bytes bytes, const ImageInfo& info, Rect part, Arena& arena) {
  Input input(bytes, info.parts);
  const Header header = input.ReadHeader();
  // Tiles are decoded in their whole width.
  const int first_column = part.x0 / header.tile_width, last_column = (part.x1 - 1) / header.tile_width;
  const int left = header.Tile(0, first_column).x0, width = header.Tile(0, last_column).x1 - left;
  CheckRegionSize(info, width, std::max(part.height(), header.Tile(0, 0).height()));
  const Pixels image = Pixels::Allocate(arena, width, part.height(), header.channels, header.depth);

  const TileDecoder decoder(header, arena);
  std::vector<uint32_t> bounds(last_column - first_column + 2);
  for (int row = part.y0 / header.tile_height; row <= (part.y1 - 1) / header.tile_height; ++row) {
    ReadBounds(input, header, uint64_t(row) * header.columns() + first_column, bounds);
    const Bytes tiles = input.Range(header.tiles_start() + bounds.front(), bounds.back() - bounds.front());
    for (size_t i = 0; i + 1 < bounds.size(); ++i) {
      const Rect tile = header.Tile(row, first_column + i);
      const int top = std::max(tile.y0, part.y0), bottom = std::min(tile.y1, part.y1);
      const Pixels rows = Within(image, {tile.x0 - left, top - part.y0, tile.x1 - left, bottom - part.y0});
      const Bytes stored = tiles.substr(bounds[i] - bounds.front(), bounds[i + 1] - bounds[i]);
      if (!decoder.Decode(stored, tile.height(), top - tile.y0, rows)) {
        FailDamaged("the fast image is corrupt in the tile at row ", tile.y0, ", column ", tile.x0);
      }
    }
  }
  return {image, ReadPalette(input, header, arena), header.black, left, part.y0};
}

}  // namespace tfpicpac::fast
