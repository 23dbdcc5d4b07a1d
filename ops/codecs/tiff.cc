// A TIFF's pixels, through libtiff. Samples keep their type and their number of bands.
#include "ops/codecs/tiff.h"

#include <algorithm>

namespace tfpicpac {
namespace {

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

// Returns what the pages of the image, or of one level of its pyramid, decode to.
ImageInfo Describe(const TiffPage& first, const TiffPages& pages) {
  ImageInfo info = Describe(Stacked(first, pages));
  if (pages.directories.size() == 1) {
    info.alpha = first.alpha;
    info.opacity = first.opacity;
  }
  const bool is_grey = first.colours == TiffColours::kIndexed && first.photometric != PHOTOMETRIC_PALETTE;
  if (first.colours != TiffColours::kAsStored && !is_grey) {
    info.channels = 3 + info.alpha;
    info.depth = Depth::kU8;
  }
  info.white = first.white;
  if (info.depth != Depth::kU8) info.no_data = first.no_data;
  return info;
}

// Whether `level` is the image with a sample for each `step` pixels, rounded either way.
bool IsLevelOf(const ImageInfo& level, const ImageInfo& image, int step) {
  const auto fits = [step](int side, int full) {
    return side > 0 && side >= full / step && side <= (full - 1) / step + 1;
  };
  return fits(level.width, image.width) && fits(level.height, image.height) &&
         level.channels == image.channels && level.alpha == image.alpha && level.depth == image.depth;
}

Pixels ReadSamples(const TiffFile& file, const TiffPage& first, const TiffPages& pages, Rect region,
                   const ImageInfo& info, Arena& arena) {
  StoredArray array = Stacked(first, pages);
  const bool is_whole = region.width() == array.width && region.height() == array.height;
  array.width = region.width();
  array.height = region.height();
  const size_t count = pages.directories.size(), value = array.type.size, pixel = value * array.channels;
  const Rect in_page = pages.are_rows ? Rect{0, region.x0, array.channels, region.x1} : region;
  const size_t begin = pages.are_rows ? region.y0 : 0, end = pages.are_rows ? region.y1 : count;
  uint8_t* samples = nullptr;
  for (size_t k = begin; k < end; ++k) {
    TiffPage page = k == 0 ? first : OpenTiffPage(file, pages, k);
    if (page.samples.width != first.samples.width || page.samples.height != first.samples.height ||
        page.bits != first.bits) {
      FailDamaged("the header of a page of the TIFF contradicts itself");
    }
    if (!page.no_data) page.no_data = first.no_data;
    const TiffBlocks blocks(file, page, pages.directories[k]);
    blocks.Check(in_page, count, info);
    if (!samples) samples = arena.Allocate<uint8_t>(pixel * array.width * array.height);
    Arena scratch;
    Arena& for_blocks = count == 1 ? arena : scratch;  // so that many pages take no more memory than one
    // A file that was cut off must fail whichever region is drawn, so look at its last pixel.
    if (!is_whole && blocks.LooksCut()) {
      const Rect last{page.samples.width - 1, page.samples.height - 1, page.samples.width,
                      page.samples.height};
      blocks.Check(last, count, info);
      blocks.Read(last, scratch.Allocate<uint8_t>(pixel), pixel, scratch);
    }
    if (pages.are_rows) {
      blocks.Read(in_page, samples + (k - begin) * pixel * array.width, value, for_blocks);
    } else {
      blocks.Read(in_page, samples + k * value, pixel, for_blocks);
    }
  }
  const Depth depth = *DepthFor(array.type);
  if (value == ByteSize(depth) && (depth != Depth::kI32 || array.type.kind == 'i')) {
    return {samples, static_cast<ptrdiff_t>(pixel * array.width), array.width, array.height, array.channels,
            depth};
  }
  array.data = samples;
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
  const bool is_read = TIFFReadRGBAImageOriented(file.get(), info.width, info.height, rgba, orientation, 1);
  file.RethrowReadError();
  if (!is_read) {
    FailDamaged("TIFF data ends, is corrupt or has an unusual colour space (", file.reason, ")");
  }
  const Pixels rgb = Pixels::Allocate(arena, info.width, info.height, 3, Depth::kU8);
  for (size_t i = 0; i < count; ++i) std::memcpy(rgb.data + 3 * i, rgba + i, 3);
  return rgb;
}

}  // namespace

ImageInfo ProbeTiff(Bytes bytes) { return ProbeTiff(bytes, nullptr); }

ImageInfo ProbeTiff(Bytes bytes, const FileParts* parts) {
  const TiffFile file({bytes, parts});
  const TiffPages pages = FindTiffPages(file.bytes());
  ImageInfo info = Describe(OpenTiffPage(file, pages, 0), pages);
  const int tag = file.Field(TIFFTAG_ORIENTATION);
  info.orientation = tag >= 1 && tag <= 8 ? tag : 1;
  for (const auto& [step, level] : FindTiffLevels(pages)) info.reductions += step;
  info.parts = parts;
  return info;
}

Stored ReadTiff(Bytes bytes, const ImageInfo& info, Arena& arena) {
  return ReadTiffPart(bytes, info, {0, 0, info.width, info.height}, arena);
}

Stored ReadTiffPart(Bytes bytes, const ImageInfo& info, Rect part, Arena& arena) {
  return ReadTiffLevel(bytes, info, part, 1, arena);
}

Stored ReadTiffLevel(Bytes bytes, const ImageInfo& info, Rect part, int step, Arena& arena) {
  const TiffFile file({bytes, info.parts});
  TiffPages pages = FindTiffPages(file.bytes());
  TiffPage page = OpenTiffPage(file, pages, 0);
  if (step > 1) {
    const TiffPage full = page;
    pages = FindTiffLevels(pages)[step];
    if (pages.directories.empty()) FailDamaged("the TIFF has lost a level of its pyramid");
    page = OpenTiffPage(file, pages, 0);
    page.white = full.white;
    page.no_data = full.no_data;
  }
  // A file on disk may also have changed since it was probed.
  const ImageInfo level = Describe(page, pages);
  if (!IsLevelOf(level, info, step)) FailDamaged("the headers of the TIFF contradict each other");
  part = {part.x0, part.y0, std::min(part.x1, level.width), std::min(part.y1, level.height)};
  if (page.colours == TiffColours::kByLibtiff) {
    CheckRegionSize(info, level.width, level.height);
    TiffBlocks(file, page, pages.directories[0]).Check({0, 0, level.width, level.height}, 1, info);
    return {ReadAsRgb(file, level, arena)};
  }
  CheckRegionSize(info, part.width(), part.height());
  Stored stored{ReadSamples(file, page, pages, part, info, arena), nullptr, 0, part.x0, part.y0};
  if (page.colours == TiffColours::kCmyk || page.colours == TiffColours::kLab) {
    stored.pixels = TiffColoursToRgb(stored.pixels, page, arena);
  }
  if (page.colours == TiffColours::kIndexed) stored.palette = PaletteOf(file, page, arena);
  // Bands are measurements, however a viewer would show them.
  if (page.photometric == PHOTOMETRIC_MINISWHITE && pages.directories.size() == 1) {
    stored.black = page.white ? page.white : UINT16_MAX;
  }
  return stored;
}

}  // namespace tfpicpac
