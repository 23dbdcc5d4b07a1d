// The smaller copies of a TIFF's image. GDAL writes them as the pages that follow it, and tifffile and OME as
// those or as its SubIFDs.
#include <algorithm>

#include "ops/codecs/tiff.h"

namespace tfpicpac {
namespace {

constexpr size_t kMostLevels = 64;  // with their transparency masks
constexpr int kLargestReduction = 1 << 20;

// Returns the power of two by which `level` is a smaller copy of `page`, or 0. Writers round either way.
int ReductionOf(const TiffDirectory& level, const TiffDirectory& page) {
  const uint64_t kind = level[TIFFTAG_SUBFILETYPE].Number();
  if (!(kind & FILETYPE_REDUCEDIMAGE) || kind & FILETYPE_MASK) return 0;
  for (int tag :
       {TIFFTAG_BITSPERSAMPLE, TIFFTAG_SAMPLEFORMAT, TIFFTAG_SAMPLESPERPIXEL, TIFFTAG_PHOTOMETRIC}) {
    if (level[tag].Number(0, 1) != page[tag].Number(0, 1)) return 0;
  }
  if (level[TIFFTAG_EXTRASAMPLES].Text() != page[TIFFTAG_EXTRASAMPLES].Text()) return 0;
  const uint64_t orientation = page[TIFFTAG_ORIENTATION].Number(0, 1);
  if (level[TIFFTAG_ORIENTATION].Number(0, orientation) != orientation) return 0;
  for (int step = 2; step <= kLargestReduction; step *= 2) {
    const auto fits = [&](int tag) {
      const uint64_t side = level[tag].Number(), full = page[tag].Number();
      return side > 0 && side >= full / step && side <= (full + step - 1) / step;
    };
    if (fits(TIFFTAG_IMAGEWIDTH) && fits(TIFFTAG_IMAGELENGTH)) return step;
  }
  return 0;
}

// Returns the directories that may be levels of this page.
std::vector<TiffDirectory> Companions(const TiffDirectory& page) {
  std::vector<TiffDirectory> found;
  const TiffTag children = page[TIFFTAG_SUBIFD];
  for (size_t k = 0; k < std::min<uint64_t>(children.count, kMostLevels); ++k) {
    if (const auto child = page.At(children.Number(k))) found.push_back(*child);
  }
  for (auto next = page.Next(); next && !IsFullImage(*next) && found.size() < kMostLevels;
       next = next->Next()) {
    found.push_back(*next);
  }
  return found;
}

}  // namespace

std::map<int, TiffPages> FindTiffLevels(const TiffPages& pages) {
  std::map<int, TiffPages> levels;
  for (size_t band = 0; band < pages.directories.size() && !pages.are_rows; ++band) {
    const TiffDirectory& page = pages.directories[band];
    std::map<int, TiffPages> complete;  // the levels that have every band so far
    for (const TiffDirectory& companion : Companions(page)) {
      const int step = ReductionOf(companion, page);
      if (step == 0 || complete.count(step) || (band > 0 && !levels.count(step))) continue;
      complete[step] = std::move(levels[step]);
      complete[step].directories.push_back(companion);
    }
    levels = std::move(complete);
    if (levels.empty()) break;
  }
  return levels;
}

}  // namespace tfpicpac
