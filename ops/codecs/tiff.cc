// A TIFF's first page, through libtiff. Samples keep their type and their number of bands.
#include <tiffio.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <new>

#include "ops/codecs/array.h"
#include "ops/codecs/formats.h"

namespace tfpicpac {
namespace {

// The bytes as a file for libtiff. The process's global handlers are left alone where libtiff allows it.
class File {
 public:
  explicit File(Bytes bytes) : bytes_(bytes) {
    const auto write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return 0; };
    const auto close = [](thandle_t) { return 0; };
    const auto size = [](thandle_t self) -> toff_t { return static_cast<File*>(self)->bytes_.size(); };
#if TIFFLIB_VERSION >= 20221213
    TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
    if (!options) throw std::bad_alloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, Remember, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options, Remember, this);
    tiff_.reset(
        TIFFClientOpenExt("TIFF", "rm", this, Read, write, Seek, close, size, nullptr, nullptr, options));
    TIFFOpenOptionsFree(options);
#else
    [[maybe_unused]] static const auto silenced =
        (TIFFSetErrorHandler(nullptr), TIFFSetWarningHandler(nullptr));
    tiff_.reset(TIFFClientOpen("TIFF", "rm", this, Read, write, Seek, close, size, nullptr, nullptr));
#endif
    if (!tiff_) FailDamaged("TIFF data ends or is corrupt in the header (", reason, ")");
  }
  File(const File&) = delete;

  TIFF* get() const { return tiff_.get(); }

  template <typename T = uint16_t>
  T Field(uint32_t tag, T absent = 0) const {
    TIFFGetField(get(), tag, &absent);
    return absent;
  }

  char reason[160] = "no reason given";

 private:
  static int Remember(TIFF*, void* self, const char*, const char* format, va_list values) {
    std::vsnprintf(static_cast<File*>(self)->reason, sizeof reason, format, values);
    return 1;
  }

  static tmsize_t Read(thandle_t handle, void* to, tmsize_t wanted) {
    File& self = *static_cast<File*>(handle);
    if (self.at_ >= self.bytes_.size()) return 0;
    const size_t count = self.bytes_.copy(static_cast<char*>(to), wanted, self.at_);
    self.at_ += count;
    return count;
  }

  static toff_t Seek(thandle_t handle, toff_t offset, int whence) {
    File& self = *static_cast<File*>(handle);
    return self.at_ = offset + (whence == SEEK_CUR ? self.at_ : whence == SEEK_END ? self.bytes_.size() : 0);
  }

  Bytes bytes_;
  toff_t at_ = 0;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

struct Page {
  StoredArray samples;  // without data
  int bits, photometric;
  bool planar;
  bool by_libtiff;  // CMYK, Lab and YCbCr, which libtiff turns into 8-bit RGB
  bool indexed;     // colours, or greys to be stretched or inverted
  bool alpha;
  Opacity opacity = Opacity::kUnstated;
};

Page Parse(const File& file) {
  Page page;
  StoredArray& samples = page.samples;
  samples.width = CheckedSide(file.Field<uint32_t>(TIFFTAG_IMAGEWIDTH));
  samples.height = CheckedSide(file.Field<uint32_t>(TIFFTAG_IMAGELENGTH));
  samples.channels = file.Field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1);
  const int bits = page.bits = file.Field<uint16_t>(TIFFTAG_BITSPERSAMPLE, 1);
  const int format = file.Field(TIFFTAG_SAMPLEFORMAT);
  samples.type = {format <= SAMPLEFORMAT_VOID ? "uuifu"[format] : 'c', (bits + 7) / 8};
  page.photometric = file.Field<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  page.planar = file.Field(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  page.by_libtiff = page.photometric > PHOTOMETRIC_MASK;
  const bool palette = page.photometric == PHOTOMETRIC_PALETTE;
  uint16_t extras = 0, *kinds = nullptr;
  TIFFGetField(file.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  // Many writers of RGBA do not say what the fourth sample is.
  const bool rgba = page.photometric == PHOTOMETRIC_RGB && samples.channels == 4;
  const bool stated = extras && kinds[extras - 1] != EXTRASAMPLE_UNSPECIFIED;
  page.alpha = (rgba || stated) && samples.channels > 1 && !page.by_libtiff;
  if (page.alpha && stated) {
    page.opacity = kinds[extras - 1] == EXTRASAMPLE_ASSOCALPHA ? Opacity::kPremultiplied : Opacity::kStraight;
  }
  page.indexed = bits == 8 ? palette && samples.channels == 1 + page.alpha
                           : (bits == 1 || bits == 2 || bits == 4) && samples.channels == 1;
  const bool widened = bits > 8 && bits < 16 && samples.type.kind == 'u';
  if (!DepthFor(samples.type) || (!page.indexed && ((bits % 8 && !widened) || palette))) {
    FailUnsupported("a TIFF of ", samples.channels, " samples of ", bits, " bits in sample format ", format);
  }
  if (page.indexed) samples.type = {};
  return page;
}

// Gives each of `count` values of 9 to 15 bits, packed from the high bit, two bytes of its own.
void Widen(const uint8_t* packed, int bits, size_t count, uint8_t* values) {
  for (size_t i = 0, at = 0; i < count; ++i, at += bits) {
    Store<uint16_t>(values + 2 * i, LoadBig32(packed + at / 8) << at % 8 >> (32 - bits));
  }
}

// Gathers strips or tiles, of all bands or of one each, into interleaved rows.
Pixels ReadSamples(const File& file, const Page& page, Arena& arena) {
  TIFF* tiff = file.get();
  StoredArray array = page.samples;
  const bool tiled = TIFFIsTiled(tiff);
  const size_t width = array.width, height = array.height, pixel = array.channels * array.type.size;
  const size_t block_width = tiled ? file.Field<uint32_t>(TIFFTAG_TILEWIDTH) : width;
  const size_t block_height =
      tiled ? file.Field<uint32_t>(TIFFTAG_TILELENGTH) : file.Field<uint32_t>(TIFFTAG_ROWSPERSTRIP, height);
  const size_t piece = page.planar ? array.type.size : pixel;
  const size_t stride = (block_width * (page.planar ? 1 : array.channels) * page.bits + 7) / 8;
  uint8_t* block = arena.Allocate<uint8_t>(stride * std::min(block_height, height));
  uint8_t* image = arena.Allocate<uint8_t>(width * height * pixel);
  uint8_t* widened = page.bits > 8 && page.bits % 8 ? arena.Allocate<uint8_t>(width * piece) : nullptr;
  uint32_t index = 0;
  for (size_t band = 0; band < pixel; band += piece) {
    for (size_t top = 0; top < height; top += block_height) {
      for (size_t left = 0; left < width; left += block_width, ++index) {
        const size_t rows = std::min(block_height, height - top),
                     columns = std::min(block_width, width - left);
        const tmsize_t size = rows * stride;
        std::memset(block, 0, size);  // some of libtiff's codecs succeed without filling it
        if ((tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, index, block, size) != size) {
          FailDamaged("TIFF data ends or is corrupt from row ", top, " of ", height, " (", file.reason, ")");
        }
        for (size_t y = 0; y < rows; ++y) {
          const uint8_t* from = block + y * stride;
          uint8_t* to = image + ((top + y) * width + left) * pixel + band;
          if (widened) {
            Widen(from, page.bits, columns * piece / 2, widened);
            from = widened;
          }
          if (page.bits < 8) {
            UnpackBits(from, page.bits, columns, to);
          } else if (piece == pixel) {
            std::memcpy(to, from, columns * pixel);
          } else {
            for (size_t x = 0; x < columns; ++x) std::memcpy(to + x * pixel, from + x * piece, piece);
          }
        }
      }
    }
  }
  array.data = image;
  if (page.photometric == PHOTOMETRIC_MINISWHITE && array.type.kind == 'u' && !page.indexed) {
    for (size_t at = 0; at < width * height * pixel; at += pixel) {
      for (int k = 0; k < array.type.size; ++k) image[at + k] ^= (1 << std::min(page.bits - 8 * k, 8)) - 1;
    }
  }
  return CopyRegion(array, {0, 0, array.width, array.height}, arena);
}

const Palette* PaletteOf(const File& file, const Page& page, Arena& arena) {
  Palette* palette = Palette::Greys(page.bits, arena);
  const int count = 1 << page.bits;
  uint16_t* map[3];
  if (page.photometric == PHOTOMETRIC_MINISWHITE) {
    for (int i = 0; i < count; ++i) palette->entries[i][0] ^= 0xFF;
  } else if (page.photometric == PHOTOMETRIC_PALETTE) {
    if (!TIFFGetField(file.get(), TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]))
      FailDamaged("the TIFF lacks its palette");
    for (int i = 0; i < 3 * count; ++i) palette->entries[i / 3][i % 3] = map[i % 3][i / 3] >> 8;
  }
  return palette;
}

Pixels ReadAsRgb(const File& file, const ImageInfo& info, Arena& arena) {
  const size_t count = static_cast<size_t>(info.width) * info.height;
  uint32_t* rgba = arena.Allocate<uint32_t>(count);
  // Asking for the file's own orientation leaves the pixels as stored.
  if (!TIFFReadRGBAImageOriented(file.get(), info.width, info.height, rgba, info.orientation, 1)) {
    FailDamaged("TIFF data ends, is corrupt or has an unusual colour space (", file.reason, ")");
  }
  const Pixels rgb = Pixels::Allocate(arena, info.width, info.height, 3, Depth::kU8);
  for (size_t i = 0; i < count; ++i) std::memcpy(rgb.data + 3 * i, rgba + i, 3);
  return rgb;
}

}  // namespace

ImageInfo ProbeTiff(Bytes bytes) {
  const File file(bytes);
  const Page page = Parse(file);
  ImageInfo info = Describe(page.samples);
  info.alpha = page.alpha;
  info.opacity = page.opacity;
  if (page.by_libtiff || page.photometric == PHOTOMETRIC_PALETTE) {
    info.channels = 3 + info.alpha;
    info.depth = Depth::kU8;
  }
  const int orientation = file.Field(TIFFTAG_ORIENTATION);
  info.orientation = orientation >= 1 && orientation <= 8 ? orientation : 1;
  return info;
}

Stored ReadTiff(Bytes bytes, const ImageInfo& info, Arena& arena) {
  const File file(bytes);
  const Page page = Parse(file);
  const int compression = file.Field(TIFFTAG_COMPRESSION);
  if (!TIFFIsCODECConfigured(compression)) FailUnsupported("TIFF compression ", compression);
  // A tile may overhang the image, but the limit on pixels must bound it too.
  const double pixels = static_cast<double>(info.width) * info.height;
  const double pixel_size = page.samples.channels * page.bits / 8.0;
  if (TIFFIsTiled(file.get())) {
    const double tile =
        1.0 * file.Field<uint32_t>(TIFFTAG_TILEWIDTH) * file.Field<uint32_t>(TIFFTAG_TILELENGTH);
    if (tile == 0 || (tile > 4 * pixels && tile * pixel_size > 0x1p28))
      FailDamaged("the TIFF's tiles do not suit its size");
  }
  const double max_ratio = compression == COMPRESSION_NONE ? 4 : 0x1p16;
  if (page.bits > 1 && pixels * pixel_size > max_ratio * bytes.size())
    FailTooShort("TIFF", bytes, info.width, info.height);
  if (page.by_libtiff) return {ReadAsRgb(file, info, arena)};
  return {ReadSamples(file, page, arena), page.indexed ? PaletteOf(file, page, arena) : nullptr};
}

}  // namespace tfpicpac
