// What the files of the TIFF codec share.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ops/codecs/array.h"
#include "ops/codecs/tiff_file.h"
#include "ops/codecs/tiff_tags.h"

namespace tfpicpac {

// The directories that hold the image: one, or several grey pages of one size and type.
struct TiffPages {
  std::vector<TiffDirectory> directories;
  bool are_rows = false;  // of an array whose bands run across each page; otherwise each page is a band
};

// Whether it is neither a preview, a coarser level of a pyramid, nor a transparency mask.
bool IsFullImage(const TiffDirectory& directory);

TiffPages FindTiffPages(TiffBytes bytes);

// Returns the levels of the image's pyramid, each under the power of two by which it is smaller.
std::map<int, TiffPages> FindTiffLevels(const TiffPages& pages);

// How the samples of a pixel give its colour.
enum class TiffColours {
  kAsStored,
  kIndexed,  // a palette, or grey of fewer than 8 bits
  kCmyk,
  kLab,
  kByLibtiff,  // YCbCr and rarer spaces
};

// What one directory says.
struct TiffPage {
  StoredArray samples;  // without data
  int bits, photometric;
  bool planar;
  TiffColours colours;
  bool alpha;  // as in ImageInfo
  Opacity opacity = Opacity::kUnstated;
  int white = 0;  // as in ImageInfo
  std::optional<double> no_data;
};

// Moves the file to one of its pages, and refuses a page that cannot be read.
TiffPage OpenTiffPage(const TiffFile& file, const TiffPages& pages, size_t index);

inline bool IsDeflate(int compression) {
  return compression == COMPRESSION_ADOBE_DEFLATE || compression == COMPRESSION_DEFLATE;
}

// Reads the usual kinds of strips and tiles under Deflate, faster than libtiff does.
class TiffInflater {
 public:
  // For blocks of up to `block_size` bytes, in rows of `stride`. Gives nothing for a page of another kind.
  static std::optional<TiffInflater> For(const TiffFile& file, const TiffPage& page, size_t stride,
                                         size_t block_size, Arena& arena);

  // Inflates a block of `size` bytes, of which only the pixels in `part` need be right. It may write
  // deflate::kSlack bytes more. Returns false if the block is damaged or at all odd.
  bool Read(uint64_t offset, uint64_t stored_size, size_t size, Rect part, uint8_t* to) const;

 private:
  TiffBytes file_;
  char* stored_;
  size_t capacity_, stride_;
  int samples_, bits_;
  bool has_differences_;  // each sample's from its left neighbour
};

// The strips or tiles of the page that the file is at. It must not outlive either.
class TiffBlocks {
 public:
  TiffBlocks(const TiffFile& file, const TiffPage& page, const TiffDirectory& directory);

  // Refuses a region that would take work out of all proportion to the image or the file, or past the limit.
  void Check(Rect region, size_t page_count, const ImageInfo& info) const;

  // Whether the last block reaches past the end of the file.
  bool LooksCut() const;

  // Writes a checked region in rows without gaps, whose pixels are `step` bytes apart.
  void Read(Rect region, uint8_t* to, size_t step, Arena& arena) const;

 private:
  uint64_t count() const;
  // Whether a sparse file leaves this block out, as GDAL and tifffile do, or any.
  bool IsGap(uint64_t index) const;
  bool IsSparse() const;
  size_t RowsToDecode(size_t needed, size_t present) const;

  const TiffFile& file_;
  const TiffPage& page_;
  const bool tiled_;
  const int compression_;
  const TiffTag offsets_, sizes_;
  const uint64_t width_, height_;  // of a block
  const size_t samples_, stride_;  // in a block's pixel; the bytes of its row
  const bool is_plain_;            // whether any sample can be read from the file by itself
};

// Returns 8-bit RGB from 8 or 16 bits of CMYK or Lab, followed by the opacity if the page has it.
Pixels TiffColoursToRgb(const Pixels& samples, const TiffPage& page, Arena& arena);

}  // namespace tfpicpac
