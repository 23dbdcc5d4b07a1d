// A TIFF's pixels, through libtiff. Samples keep their type and their number of bands.
#include "ops/codecs/tiff.h"

#include <algorithm>
#include <array>

namespace tfpicpac {
namespace {

// The strips or tiles that a sparse file leaves out, as GDAL and tifffile write it.
class Gaps {
 public:
  Gaps(const TiffFile& file, const TiffDirectory& directory) {
    const bool tiled = TIFFIsTiled(file.get());
    offsets_ = directory[tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS];
    sizes_ = directory[tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS];
    count_ = std::min<size_t>(offsets_.count(), (tiled ? TIFFNumberOfTiles : TIFFNumberOfStrips)(file.get()));
  }

  bool Has(size_t block) const { return offsets_.Number(block, 1) == 0 && sizes_.Number(block, 1) == 0; }

  bool Any() const {
    for (size_t block = 0; block < count_; ++block) {
      if (Has(block)) return true;
    }
    return false;
  }

 private:
  TiffTag offsets_, sizes_;
  size_t count_;
};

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

// Gathers a page's strips or tiles, of all bands or of one each, into rows whose pixels are `step` bytes
// apart.
void ReadPage(const TiffFile& file, const TiffPage& page, const Gaps& gaps, uint8_t* image, size_t step) {
  TIFF* tiff = file.get();
  const StoredArray& array = page.samples;
  const bool tiled = TIFFIsTiled(tiff);
  const size_t width = array.width, height = array.height, pixel = array.channels * array.type.size;
  const size_t block_width = tiled ? file.Field<uint32_t>(TIFFTAG_TILEWIDTH) : width;
  const size_t block_height =
      tiled ? file.Field<uint32_t>(TIFFTAG_TILELENGTH) : file.Field<uint32_t>(TIFFTAG_ROWSPERSTRIP, height);
  const size_t piece = page.planar ? array.type.size : pixel;
  const size_t stride = (block_width * (page.planar ? 1 : array.channels) * page.bits + 7) / 8;
  Arena scratch;
  uint8_t* block = scratch.Allocate<uint8_t>(stride * std::min(block_height, height));
  uint8_t* unpacked = scratch.Allocate<uint8_t>(width * piece);
  const std::array<uint8_t, 8> blank = BlankSample(page);
  uint32_t index = 0;
  for (size_t band = 0; band < pixel; band += piece) {
    for (size_t top = 0; top < height; top += block_height) {
      for (size_t left = 0; left < width; left += block_width, ++index) {
        const size_t rows = std::min(block_height, height - top),
                     columns = std::min(block_width, width - left);
        const tmsize_t size = rows * stride;
        const bool is_gap = gaps.Has(index);
        if (is_gap) {
          for (size_t at = 0; at < columns * piece; ++at) unpacked[at] = blank[at % array.type.size];
        } else {
          std::memset(block, 0, size);  // some of libtiff's codecs succeed without filling it
          if ((tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, index, block, size) != size) {
            FailDamaged("TIFF data ends or is corrupt from row ", top, " of ", height, " (", file.reason,
                        ")");
          }
        }
        for (size_t y = 0; y < rows; ++y) {
          const uint8_t* from = block + y * stride;
          if (!is_gap && page.bits < 8) UnpackBits(from, page.bits, columns, unpacked);
          if (!is_gap && page.bits > 8 && page.bits % 8)
            Widen(from, page.bits, columns * piece / 2, unpacked);
          if (is_gap || page.bits % 8) from = unpacked;
          uint8_t* to = image + ((top + y) * width + left) * step + band;
          if (piece == step) {
            std::memcpy(to, from, columns * step);
          } else {
            for (size_t x = 0; x < columns; ++x) std::memcpy(to + x * step, from + x * piece, piece);
          }
        }
      }
    }
  }
}

// The array that the pages make together, without data.
StoredArray Stacked(const TiffPage& first, const TiffPages& pages) {
  StoredArray array = first.samples;
  const int count = CheckedSide(pages.directories.size());
  if (count == 1) return array;
  array.channels = pages.are_rows ? first.samples.width : count;
  if (pages.are_rows) {
    array.width = first.samples.height;
    array.height = count;
  }
  return array;
}

// Refuses a page that would take work out of all proportion to the image, or to the file.
void CheckPage(const TiffFile& file, const TiffPage& page, size_t page_count, bool sparse, Bytes bytes) {
  const int compression = file.Field(TIFFTAG_COMPRESSION);
  if (!TIFFIsCODECConfigured(compression)) FailUnsupported("TIFF compression ", compression);
  const double pixels = static_cast<double>(page.samples.width) * page.samples.height;
  const double pixel_size = page.samples.channels * page.bits / 8.0 * page_count;
  if (TIFFIsTiled(file.get())) {
    const double tile =
        1.0 * file.Field<uint32_t>(TIFFTAG_TILEWIDTH) * file.Field<uint32_t>(TIFFTAG_TILELENGTH);
    if (tile == 0 || (tile > 4 * pixels && tile * pixel_size > 0x1p28))
      FailDamaged("the TIFF's tiles do not suit its size");
  }
  const double max_ratio = compression == COMPRESSION_NONE ? 4 : 0x1p16;
  if (page.bits > 1 && !sparse && pixels * pixel_size > max_ratio * bytes.size())
    FailTooShort("TIFF", bytes, page.samples.width, page.samples.height);
}

Pixels ReadSamples(const TiffFile& file, const TiffPage& first, const TiffPages& pages, Bytes bytes,
                   Arena& arena) {
  StoredArray array = Stacked(first, pages);
  const size_t count = pages.directories.size(), value = array.type.size;
  const size_t size = value * array.channels * array.width * array.height;
  uint8_t* image = nullptr;
  for (size_t k = 0; k < count; ++k) {
    const TiffPage page = k == 0 ? first : OpenTiffPage(file, pages, k);
    if (page.samples.width != first.samples.width || page.samples.height != first.samples.height ||
        page.bits != first.bits) {
      FailDamaged("the header of a page of the TIFF contradicts itself");
    }
    const Gaps gaps(file, pages.directories[k]);
    CheckPage(file, page, count, gaps.Any(), bytes);
    if (!image) image = arena.Allocate<uint8_t>(size);
    if (pages.are_rows) {
      ReadPage(file, page, gaps, image + k * (size / count), value);
    } else {
      ReadPage(file, page, gaps, image + k * value, value * array.channels);
    }
  }
  array.data = image;
  return CopyRegion(array, {0, 0, array.width, array.height}, arena);
}

const Palette* PaletteOf(const TiffFile& file, const TiffPage& page, Arena& arena) {
  Palette* palette = Palette::Greys(page.bits, arena);
  if (page.photometric != PHOTOMETRIC_PALETTE) return palette;
  uint16_t* map[3];
  if (!TIFFGetField(file.get(), TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]))
    FailDamaged("the TIFF lacks its palette");
  // White is 65535, but some writers take it to be 255. libtiff tells them apart in the same way.
  const int count = 1 << page.bits;
  int largest = 0;
  for (const uint16_t* values : map)
    largest = std::max<int>(largest, *std::max_element(values, values + count));
  const int shift = largest > 255 ? 8 : 0;
  for (int i = 0; i < 3 * count; ++i) palette->entries[i / 3][i % 3] = map[i % 3][i / 3] >> shift;
  return palette;
}

Pixels ReadAsRgb(const TiffFile& file, const ImageInfo& info, Arena& arena) {
  const size_t count = static_cast<size_t>(info.width) * info.height;
  uint32_t* rgba = arena.Allocate<uint32_t>(count);
  // Asking for the file's own orientation leaves the pixels as stored.
  const int orientation = file.Field<uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  if (!TIFFReadRGBAImageOriented(file.get(), info.width, info.height, rgba, orientation, 1)) {
    FailDamaged("TIFF data ends, is corrupt or has an unusual colour space (", file.reason, ")");
  }
  const Pixels rgb = Pixels::Allocate(arena, info.width, info.height, 3, Depth::kU8);
  for (size_t i = 0; i < count; ++i) std::memcpy(rgb.data + 3 * i, rgba + i, 3);
  return rgb;
}

}  // namespace

ImageInfo ProbeTiff(Bytes bytes) {
  const TiffFile file(bytes);
  const TiffPages pages = FindTiffPages(bytes);
  const TiffPage page = OpenTiffPage(file, pages, 0);
  ImageInfo info = Describe(Stacked(page, pages));
  if (pages.directories.size() == 1) {
    info.alpha = page.alpha;
    info.opacity = page.opacity;
  }
  const bool is_grey = page.colours == TiffColours::kIndexed && page.photometric != PHOTOMETRIC_PALETTE;
  if (page.colours != TiffColours::kAsStored && !is_grey) {
    info.channels = 3 + info.alpha;
    info.depth = Depth::kU8;
  }
  info.white = page.white;
  if (info.depth != Depth::kU8) info.no_data = page.no_data;
  const int tag = file.Field(TIFFTAG_ORIENTATION);
  info.orientation = tag >= 1 && tag <= 8 ? tag : 1;
  return info;
}

Stored ReadTiff(Bytes bytes, const ImageInfo& info, Arena& arena) {
  const TiffFile file(bytes);
  const TiffPages pages = FindTiffPages(bytes);
  const TiffPage page = OpenTiffPage(file, pages, 0);
  if (page.colours == TiffColours::kByLibtiff) {
    CheckPage(file, page, 1, false, bytes);
    return {ReadAsRgb(file, info, arena)};
  }
  Stored stored{ReadSamples(file, page, pages, bytes, arena)};
  if (page.colours == TiffColours::kCmyk || page.colours == TiffColours::kLab) {
    return {TiffColoursToRgb(stored.pixels, page, arena)};
  }
  if (page.colours == TiffColours::kIndexed) stored.palette = PaletteOf(file, page, arena);
  // Bands are measurements, however a viewer would show them.
  if (page.photometric == PHOTOMETRIC_MINISWHITE && pages.directories.size() == 1) {
    stored.black = page.white ? page.white : UINT16_MAX;
  }
  return stored;
}

}  // namespace tfpicpac
