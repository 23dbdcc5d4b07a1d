// Which of a TIFF's directories hold its image, and what their tags say of the samples.
#include <algorithm>
#include <charconv>
#include <set>

#include "ops/codecs/tiff.h"

namespace tfpicpac {
namespace {

constexpr int kGdalNoDataTag = 42113, kLinearRaw = 34892;
constexpr size_t kMostSubdirectories = 16;
constexpr uint64_t kMostBandsAcross = 16;

bool MayBeBand(const TiffDirectory& page) {
  return page[TIFFTAG_SAMPLESPERPIXEL].Number(0, 1) == 1 && page[TIFFTAG_BITSPERSAMPLE].Number() >= 8 &&
         page[TIFFTAG_PHOTOMETRIC].Number() <= PHOTOMETRIC_MINISBLACK;
}

bool HaveOneSizeAndType(const TiffDirectory& a, const TiffDirectory& b) {
  for (int tag : {TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH, TIFFTAG_BITSPERSAMPLE, TIFFTAG_SAMPLEFORMAT}) {
    if (a[tag].Number(0, 1) != b[tag].Number(0, 1)) return false;
  }
  return true;
}

// tifffile writes an array of shape (height, width, bands) as a narrow page for each row.
bool PagesAreRows(const std::vector<TiffDirectory>& pages) {
  const TiffDirectory& first = pages[0];
  const uint64_t across = first[TIFFTAG_IMAGEWIDTH].Number();
  return StartsWith(first[TIFFTAG_IMAGEDESCRIPTION].Text(), "{\"shape\":") && across <= kMostBandsAcross &&
         across < pages.size() && across < first[TIFFTAG_IMAGELENGTH].Number();
}

// TIFF meant MaxSampleValue for statistics, so it counts only where it gives the whole range of a sensor.
int StatedWhite(const TiffDirectory& directory, int bits) {
  const uint64_t full = (1 << bits) - 1, largest = directory[TIFFTAG_MAXSAMPLEVALUE].Number();
  const bool is_range = (largest == 1023 || largest == 4095 || largest == 16383) &&
                        directory[TIFFTAG_MINSAMPLEVALUE].Number() == 0;
  const uint64_t stated = directory[TIFFTAG_WHITELEVEL].Number(0, is_range ? largest : full);
  const uint64_t white = stated > 0 && stated < full ? stated : full;
  return white == UINT16_MAX ? 0 : white;
}

std::optional<double> StatedNoData(const TiffDirectory& directory) {
  const std::string stated = directory[kGdalNoDataTag].Text();
  Bytes text = stated;
  while (StartsWith(text, " ")) text.remove_prefix(1);
  double value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) return std::nullopt;
  return value;
}

TiffColours ColoursOf(const TiffFile& file, const TiffPage& page, int colours) {
  const bool whole = page.samples.type.kind == 'u' && (page.bits == 8 || page.bits == 16);
  const bool few_bits = page.bits == 1 || page.bits == 2 || page.bits == 4;
  switch (page.photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_MASK:
      return few_bits ? TiffColours::kIndexed : TiffColours::kAsStored;
    case PHOTOMETRIC_PALETTE:
      return TiffColours::kIndexed;
    case PHOTOMETRIC_SEPARATED:
      if (colours < 4) return TiffColours::kByLibtiff;
      if (file.Field<uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) != INKSET_CMYK) {
        return TiffColours::kAsStored;
      }
      return whole ? TiffColours::kCmyk : TiffColours::kByLibtiff;
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
      return whole && colours >= 3 ? TiffColours::kLab : TiffColours::kByLibtiff;
    case PHOTOMETRIC_YCBCR:
      // libjpeg can give each strip or tile as RGB.
      if (file.Field(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG && !page.planar && page.bits == 8 &&
          page.samples.channels == 3 && TIFFSetField(file.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB)) {
        return TiffColours::kAsStored;
      }
  }
  return TiffColours::kByLibtiff;
}

}  // namespace

bool IsFullImage(const TiffDirectory& directory) {
  return !(directory[TIFFTAG_SUBFILETYPE].Number() & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
}

TiffPages FindTiffPages(TiffBytes bytes) {
  const std::optional<TiffDirectory> first = TiffDirectory::First(bytes);
  if (!first) FailDamaged("TIFF data ends or is corrupt in the header");
  if ((*first)[TIFFTAG_DNGVERSION].count || bytes.Read(8, 3) == "CR\x02") {
    FailUnsupported("a camera's raw file");
  }
  const TiffTag children = (*first)[TIFFTAG_SUBIFD];
  for (size_t k = 0; k < std::min<uint64_t>(children.count, kMostSubdirectories) && !IsFullImage(*first);
       ++k) {
    const std::optional<TiffDirectory> child = first->At(children.Number(k));
    if (child && IsFullImage(*child)) return {{*child}};
  }
  std::vector<TiffDirectory> pages;
  std::set<uint64_t> seen;
  // A bound on the work and the memory. Only directories that overlap can reach the file's size.
  const uint64_t most = std::min<uint64_t>(bytes.size(), bytes.parts ? bytes.parts->max_bytes() : INT64_MAX);
  uint64_t walked = 0;
  for (auto page = first; page && seen.insert(page->offset()).second; page = page->Next()) {
    if ((walked += page->size()) > most) break;
    if (!IsFullImage(*page)) continue;
    if (pages.empty() && !MayBeBand(*page)) return {{*page}};
    if (!pages.empty() && !(MayBeBand(*page) && HaveOneSizeAndType(*page, pages.back()))) break;
    pages.push_back(*page);
  }
  if (pages.empty()) return {{*first}};
  return {pages, PagesAreRows(pages)};
}

TiffPage OpenTiffPage(const TiffFile& file, const TiffPages& pages, size_t index) {
  const TiffDirectory& directory = pages.directories[index];
  file.MoveToDirectory(directory.offset());
  TiffPage page;
  StoredArray& samples = page.samples;
  samples.width = CheckedSide(file.Field<uint32_t>(TIFFTAG_IMAGEWIDTH));
  samples.height = CheckedSide(file.Field<uint32_t>(TIFFTAG_IMAGELENGTH));
  samples.channels = file.Field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1);
  const int bits = page.bits = file.Field<uint16_t>(TIFFTAG_BITSPERSAMPLE, 1);
  const int format = file.Field(TIFFTAG_SAMPLEFORMAT);
  samples.type = {format <= SAMPLEFORMAT_VOID ? "uuifu"[format] : 'c', (bits + 7) / 8};
  page.photometric = file.Field<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  if (page.photometric == PHOTOMETRIC_CFA || page.photometric == kLinearRaw) {
    FailUnsupported("a camera's raw file");
  }
  page.planar = file.Field(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;

  uint16_t extras = 0, *kinds = nullptr;
  TIFFGetField(file.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  const int last = extras && samples.channels > 1 ? kinds[extras - 1] : EXTRASAMPLE_UNSPECIFIED;
  page.colours = ColoursOf(file, page, samples.channels - (last != EXTRASAMPLE_UNSPECIFIED));
  // Inks that were multiplied by their opacity already show the white page.
  if (last != EXTRASAMPLE_UNSPECIFIED && page.colours != TiffColours::kByLibtiff &&
      !(page.colours == TiffColours::kCmyk && last == EXTRASAMPLE_ASSOCALPHA)) {
    page.opacity = last == EXTRASAMPLE_ASSOCALPHA ? Opacity::kPremultiplied : Opacity::kStraight;
  }
  // Many writers of RGBA do not say what the fourth sample is.
  page.alpha =
      page.opacity != Opacity::kUnstated || (page.photometric == PHOTOMETRIC_RGB && samples.channels == 4);

  const bool deep_unsigned = samples.type.kind == 'u' && bits > 8 && bits <= 16;
  bool readable = bits % 8 == 0 || deep_unsigned;
  if (page.colours == TiffColours::kIndexed) {
    readable = bits == 8 ? samples.channels == 1 + page.alpha
                         : (bits == 1 || bits == 2 || bits == 4) && samples.channels == 1;
  }
  if (!readable || !DepthFor(samples.type)) {
    FailUnsupported("a TIFF of ", samples.channels, " samples of ", bits, " bits in sample format ", format);
  }
  if (pages.directories.size() > 1 && (samples.channels != 1 || page.colours != TiffColours::kAsStored)) {
    FailDamaged("the header of a page of the TIFF contradicts itself");
  }
  if (page.colours == TiffColours::kIndexed) samples.type = {};
  if (page.colours == TiffColours::kAsStored && deep_unsigned) page.white = StatedWhite(directory, bits);
  page.no_data = StatedNoData(directory);
  return page;
}

}  // namespace tfpicpac
