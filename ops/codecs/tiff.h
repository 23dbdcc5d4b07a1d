// What the files of the TIFF codec share.
#pragma once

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

// Passes over previews, the coarser levels of a pyramid, and transparency masks.
TiffPages FindTiffPages(Bytes bytes);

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

// Returns 8-bit RGB from 8 or 16 bits of CMYK or Lab, followed by the opacity if the page has it.
Pixels TiffColoursToRgb(const Pixels& samples, const TiffPage& page, Arena& arena);

}  // namespace tfpicpac
