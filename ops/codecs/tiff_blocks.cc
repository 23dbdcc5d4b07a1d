// The samples of part of a page, from only those strips or tiles, here called blocks, that hold them.
#include <algorithm>
#include <array>

#include "ops/codecs/deflate/inflate.h"
#include "ops/codecs/tiff.h"

namespace tfpicpac {
namespace {

// The bytes of a sample that was left out: the no-data value, or else 0.
std::array<uint8_t, 8> BlankSample(const TiffPage& page) {
  std::array<uint8_t, 8> bytes{};
  const double value = page.no_data.value_or(0);
  const ValueType type = page.samples.type;
  if (type.kind == 'f' && type.size == 4) Store(bytes.data(), NoDataAs<float>(value).value_or(0));
  if (type.kind == 'f' && type.size == 8) Store(bytes.data(), value);
  if (type.kind != 'f') Store<int64_t>(bytes.data(), NoDataAs<int32_t>(value).value_or(0));
  return bytes;
}

// Gives each of `count` values of 9 to 15 bits, packed from the high bit, two bytes of its own.
void Widen(const uint8_t* packed, int bits, size_t count, uint8_t* values) {
  for (size_t i = 0, at = 0; i < count; ++i, at += bits) {
    Store<uint16_t>(values + 2 * i, LoadBig32(packed + at / 8) << at % 8 >> (32 - bits));
  }
}

uint64_t BlocksFor(uint64_t pixels, uint64_t block) { return (pixels + block - 1) / block; }

}  // namespace

TiffBlocks::TiffBlocks(const TiffFile& file, const TiffPage& page, const TiffDirectory& directory)
    : file_(file),
      page_(page),
      tiled_(TIFFIsTiled(file.get())),
      compression_(file.Field(TIFFTAG_COMPRESSION)),
      offsets_(directory[tiled_ ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS]),
      sizes_(directory[tiled_ ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS]),
      width_(tiled_ ? file.Field<uint32_t>(TIFFTAG_TILEWIDTH) : page.samples.width),
      height_(file.Field<uint32_t>(tiled_ ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, page.samples.height)),
      samples_(page.planar ? 1 : page.samples.channels),
      stride_((width_ * samples_ * page.bits + 7) / 8),
      is_plain_(compression_ == COMPRESSION_NONE && page.bits % 8 == 0 &&
                page.colours != TiffColours::kByLibtiff &&
                file.Field(TIFFTAG_FILLORDER) != FILLORDER_LSB2MSB) {}

void TiffBlocks::Check(Rect region, size_t page_count, const ImageInfo& info) const {
  if (!TIFFIsCODECConfigured(compression_)) FailUnsupported("TIFF compression ", compression_);
  const int width = page_.samples.width, height = page_.samples.height;
  const double pixels = 1.0 * width * height, block = 1.0 * width_ * height_;
  const double pixel_size = page_.samples.channels * page_.bits / 8.0 * page_count;
  const double largest_tile = std::max(4 * std::min(pixels * pixel_size, 8.0 * info.max_pixels), 0x1p28);
  if (block == 0 || (tiled_ && block * pixel_size > largest_tile))
    FailDamaged("the TIFF's tiles do not suit its size");
  const double max_ratio = compression_ == COMPRESSION_NONE ? 4 : 0x1p16;
  if (page_.bits > 1 && pixels * pixel_size > max_ratio * file_.bytes().size() && !IsSparse()) {
    FailDamaged("TIFF data ends early: ", file_.bytes().size(), " bytes cannot hold ", width, "x", height,
                " pixels");
  }
  if (is_plain_) return;
  // A compressed block is decoded from its first pixel, and across its width.
  const auto span = [](uint64_t from, uint64_t to, uint64_t block, uint64_t side) {
    return static_cast<int>(std::min(BlocksFor(to, block) * block, side) - from / block * block);
  };
  CheckRegionSize(info, span(region.x0, region.x1, width_, width),
                  span(region.y0, region.y1, height_, height));
}

bool TiffBlocks::IsGap(uint64_t index) const {
  return offsets_.Number(index, 1) == 0 && sizes_.Number(index, 1) == 0;
}

uint64_t TiffBlocks::count() const {
  return std::min<uint64_t>(offsets_.count, (tiled_ ? TIFFNumberOfTiles : TIFFNumberOfStrips)(file_.get()));
}

bool TiffBlocks::IsSparse() const {
  if (page_.colours == TiffColours::kByLibtiff) return false;
  for (uint64_t index = 0, end = count(); index < end; ++index) {
    if (IsGap(index)) return true;
  }
  return false;
}

bool TiffBlocks::LooksCut() const {
  const uint64_t last = count() - 1, offset = offsets_.Number(last), size = file_.bytes().size();
  return offset > size || sizes_.Number(last) > size - offset;
}

// Returns how many rows to decode of a block that has `present` in the image, for the first `needed` of them.
size_t TiffBlocks::RowsToDecode(size_t needed, size_t present) const {
  // These have no checksum to reach.
  for (int stops : {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_PACKBITS, COMPRESSION_JPEG}) {
    if (compression_ == stops) return needed;
  }
  // Only a whole tile has its checksum tested.
  return tiled_ && IsDeflate(compression_) && height_ <= static_cast<uint64_t>(page_.samples.height)
             ? height_
             : present;
}

void TiffBlocks::Read(Rect region, uint8_t* to, size_t step, Arena& arena) const {
  const uint64_t width = page_.samples.width, height = page_.samples.height;
  const uint64_t across = BlocksFor(width, width_), down = BlocksFor(height, height_);
  const size_t value = page_.samples.type.size, piece = samples_ * value;
  const size_t block_size = stride_ * std::min(height_, height);
  uint8_t* const block = is_plain_ ? nullptr : arena.Allocate<uint8_t>(block_size + deflate::kSlack);
  const bool holds_whole_blocks = !tiled_ || height_ <= height;
  const std::optional<TiffInflater> inflater =
      holds_whole_blocks ? TiffInflater::For(file_, page_, stride_, block_size, arena) : std::nullopt;
  uint8_t* const row =
      arena.Allocate<uint8_t>((is_plain_ ? region.width() : std::min(width_, width)) * piece);
  const std::array<uint8_t, 8> blank = BlankSample(page_);
  const auto decode = tiled_ ? TIFFReadEncodedTile : TIFFReadEncodedStrip;

  // Copies the block's pixels that are in the region.
  const auto read_block = [&](uint64_t plane, uint64_t left, uint64_t top) {
    const auto fail = [&](const char* reason) {
      FailDamaged("TIFF data ends or is corrupt from row ", top, " of ", height, " (", reason, ")");
    };
    const uint64_t index = (plane * down + top / height_) * across + left / width_;
    if (index >= UINT32_MAX) fail("it has too many tiles");
    const size_t x0 = std::max<uint64_t>(region.x0, left) - left, x1 = std::min(region.x1 - left, width_);
    const size_t y0 = std::max<uint64_t>(region.y0, top) - top, y1 = std::min(region.y1 - top, height_);
    const size_t size = (x1 - x0) * piece;
    const bool is_gap = IsGap(index);
    uint64_t offset = 0;
    if (is_gap) {
      for (size_t at = 0; at < size; ++at) row[at] = blank[at % value];
    } else if (is_plain_) {
      offset = TIFFGetStrileOffset(file_.get(), index);
      file_.RethrowReadError();
      if (offset == 0 || offset > file_.bytes().size()) fail("a strip or tile lies outside the file");
    } else {
      const tmsize_t wanted = RowsToDecode(y1, std::min(height_, height - top)) * stride_;
      const Rect part{0, int(y0), int(x1), int(y1)};
      if (!inflater || !inflater->Read(offsets_.Number(index), sizes_.Number(index), wanted, part, block)) {
        std::memset(block, 0, wanted);  // some of libtiff's codecs succeed without filling it
        const tmsize_t decoded = decode(file_.get(), index, block, wanted);
        file_.RethrowReadError();
        if (decoded != wanted) fail(file_.reason);
      }
    }
    for (size_t y = y0; y < y1; ++y) {
      const uint8_t* from = row;
      if (is_plain_ && !is_gap) {
        if (file_.bytes().Read(offset + y * stride_ + x0 * piece, size, row) != size)
          fail("the file is too short");
        if (value > 1 && TIFFIsByteSwapped(file_.get())) {
          for (size_t at = 0; at < size; at += value) std::reverse(row + at, row + at + value);
        }
      } else if (!is_gap) {
        const uint8_t* packed = block + y * stride_;
        if (page_.bits < 8) UnpackBits(packed, page_.bits, x1, row);
        if (page_.bits > 8 && page_.bits % 8) Widen(packed, page_.bits, x1 * samples_, row);
        from = (page_.bits % 8 ? row : packed) + x0 * piece;
      }
      uint8_t* pixel =
          to + ((top + y - region.y0) * region.width() + left + x0 - region.x0) * step + plane * piece;
      if (piece == step) {
        std::memcpy(pixel, from, size);
      } else {
        for (size_t at = 0; at < size; at += piece, pixel += step) std::memcpy(pixel, from + at, piece);
      }
    }
  };
  for (size_t plane = 0; plane < page_.samples.channels / samples_; ++plane) {
    for (int64_t top = region.y0 - region.y0 % height_; top < region.y1; top += height_) {
      for (int64_t left = region.x0 - region.x0 % width_; left < region.x1; left += width_)
        read_block(plane, left, top);
    }
  }
}

}  // namespace tfpicpac
