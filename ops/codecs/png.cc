// PNG. libpng inflates, unfilters and de-interlaces; the chunks that give the values their meaning are read
// here, so that a probe starts no library. Gamma and colour profiles are ignored.
#include <png.h>

#include <algorithm>
#include <cstdio>
#include <new>

#include "ops/codecs/formats.h"
#include "ops/common/simd.h"

namespace tfpicpac {
namespace {

constexpr size_t kSignatureSize = 8, kChunkOverhead = 12;
constexpr size_t kMaxDeflateRatio = 1032;

struct Png {
  int width = 0, height = 0, bits = 0, colour_type = 0;
  int samples = 0;  // stored for each pixel
  Bytes palette, transparency, exif;

  bool indexed() const { return colour_type == PNG_COLOR_TYPE_PALETTE; }
  size_t row_size() const { return (static_cast<size_t>(width) * samples * bits + 7) / 8; }
};

void ParseHeader(Bytes header, Png& png) {
  constexpr int kSamples[] = {1, 0, 3, 1, 2, 0, 4};
  png.width = CheckedSide(LoadBig32(&header[0]));
  png.height = CheckedSide(LoadBig32(&header[4]));
  png.bits = Data(header)[8];
  png.colour_type = Data(header)[9];
  png.samples = png.colour_type <= 6 ? kSamples[png.colour_type] : 0;
  const bool packed = png.bits == 1 || png.bits == 2 || png.bits == 4;
  if (!png.samples ||
      !(png.bits == 8 || (png.bits == 16 && !png.indexed()) || (packed && png.samples == 1))) {
    FailDamaged("the PNG header is corrupt: colour type ", png.colour_type, " with ", png.bits, " bits");
  }
}

Png Parse(Bytes bytes) {
  Png png;
  bool seen_pixels = false;
  for (size_t at = kSignatureSize; at + 8 <= bytes.size();) {
    const size_t length = LoadBig32(&bytes[at]);
    const Bytes type = bytes.substr(at + 4, 4), data = bytes.substr(at + 8, length);
    if (at == kSignatureSize) {
      if (type == "CgBI") FailUnsupported("Apple's CgBI variant of PNG");
      if (type != "IHDR" || data.size() != 13) break;
      ParseHeader(data, png);
    }
    if (type == "IEND") break;
    if (type == "IDAT") seen_pixels = true;
    if (type == "PLTE" && !seen_pixels) png.palette = data;
    if (type == "tRNS" && !seen_pixels) png.transparency = data;
    if (type == "eXIf") png.exif = data;
    at += length + kChunkOverhead;
  }
  if (!seen_pixels) FailDamaged("PNG data ends or is corrupt inside the header");
  const bool has_key =
      !(png.colour_type & PNG_COLOR_MASK_ALPHA) && png.transparency.size() == 2u * png.samples;
  if (!png.indexed() && !has_key) png.transparency = {};
  return png;
}

// Gives the rows as they were before filtering: packed, and big-endian.
class RowReader {
 public:
  explicit RowReader(Bytes bytes) : rest_(bytes) {
    reader_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, Abandon, [](png_structp, const char*) {});
    if (reader_) header_ = png_create_info_struct(reader_);
  }
  RowReader(const RowReader&) = delete;
  ~RowReader() { png_destroy_read_struct(&reader_, &header_, nullptr); }

  void Read(const Pixels& rows) {
    if (!header_) throw std::bad_alloc();
    if (TryRead(rows)) return;
    const std::string place = passes_ == 0  ? "in the header"
                              : passes_ > 1 ? Concat("in pass ", pass_ + 1, " of ", passes_)
                                            : Concat("at row ", row_, " of ", rows.height);
    if (ran_out_) FailDamaged("PNG data ends ", place);
    FailDamaged("PNG data is corrupt ", place, " (", reason_, ")");
  }

 private:
  // libpng comes back here by longjmp on an error, so nothing in this function may have a destructor.
  bool TryRead(const Pixels& rows) {
    if (setjmp(png_jmpbuf(reader_))) return false;
    png_set_read_fn(reader_, this, Supply);
    png_set_user_limits(reader_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    // Skips text and profiles unread. Each chunk's CRC is still checked, which makes zlib's sum redundant.
    png_set_keep_unknown_chunks(reader_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
#ifdef PNG_IGNORE_ADLER32
    png_set_option(reader_, PNG_IGNORE_ADLER32, PNG_OPTION_ON);
#endif
    png_read_info(reader_, header_);
    passes_ = png_set_interlace_handling(reader_);
    for (pass_ = 0; pass_ < passes_; ++pass_) {
      for (row_ = 0; row_ < rows.height; ++row_) png_read_row(reader_, rows.Row(row_), nullptr);
    }
    return true;
  }

  static void Supply(png_structp reader, png_bytep to, size_t count) {
    auto& self = *static_cast<RowReader*>(png_get_io_ptr(reader));
    self.ran_out_ = count > self.rest_.size();
    if (self.ran_out_) png_longjmp(reader, 1);
    std::memcpy(to, self.rest_.data(), count);
    self.rest_.remove_prefix(count);
  }

  static void Abandon(png_structp reader, const char* reason) {
    auto& self = *static_cast<RowReader*>(png_get_error_ptr(reader));
    std::snprintf(self.reason_, sizeof self.reason_, "%s", reason);
    png_longjmp(reader, 1);
  }

  Bytes rest_;
  png_structp reader_ = nullptr;
  png_infop header_ = nullptr;
  int passes_ = 0, pass_ = 0, row_ = 0;
  bool ran_out_ = false;
  char reason_[128] = "";
};

const Palette* PaletteOf(const Png& png, Arena& arena) {
  if (png.indexed()) {
    Palette* palette = Palette::Black(arena);
    for (size_t i = 0; i < 256; ++i) {
      if (i < png.palette.size() / 3) std::memcpy(palette->entries[i], &png.palette[3 * i], 3);
      if (i < png.transparency.size()) palette->entries[i][3] = png.transparency[i];
    }
    return palette;
  }
  if (png.samples > 1 || png.bits == 16 || (png.bits == 8 && png.transparency.empty())) return nullptr;
  Palette* greys = Palette::Greys(png.bits, arena);
  if (!png.transparency.empty()) greys->entries[Data(png.transparency)[1] & ((1 << png.bits) - 1)][1] = 0;
  return greys;
}

// Adds an alpha channel in which the one colour that `key` names is transparent.
template <typename T>
Pixels ApplyKey(const Pixels& from, Bytes key, Arena& arena) {
  const int channels = from.channels;
  T transparent[3];
  for (int c = 0; c < channels; ++c) transparent[c] = LoadBig16(&key[2 * c]);
  const Pixels to = Pixels::Allocate(arena, from.width, from.height, channels + 1, from.depth);
  for (int y = 0; y < from.height; ++y) {
    const T* pixel = from.Row<T>(y);
    T* out = to.Row<T>(y);
    for (int x = 0; x < from.width; ++x, pixel += channels) {
      bool matches = true;
      for (int c = 0; c < channels; ++c) matches &= (*out++ = pixel[c]) == transparent[c];
      *out++ = matches ? 0 : static_cast<T>(~0);
    }
  }
  return to;
}

}  // namespace

ImageInfo ProbePng(Bytes bytes) {
  const Png png = Parse(bytes);
  ImageInfo info;
  info.width = png.width;
  info.height = png.height;
  info.channels = (png.indexed() ? 3 : png.samples) + !png.transparency.empty();
  info.alpha = info.channels % 2 == 0;
  info.depth = png.bits == 16 ? Depth::kU16 : Depth::kU8;
  info.orientation = ExifOrientation(png.exif);
  return info;
}

Stored ReadPng(Bytes bytes, const ImageInfo& info, Arena& arena) {
  const Png png = Parse(bytes);
  if (png.row_size() * png.height / kMaxDeflateRatio > bytes.size()) {
    FailTooShort("PNG", bytes, png.width, png.height);
  }
  const Pixels rows = Pixels::Allocate(arena, png.row_size(), png.height, 1, Depth::kU8);
  RowReader(bytes).Read(rows);

  Pixels pixels{rows.data, rows.stride, png.width, png.height, png.samples, info.depth};
  if (png.bits < 8) {
    pixels = Pixels::Allocate(arena, png.width, png.height, 1, Depth::kU8);
    for (int y = 0; y < png.height; ++y) UnpackBits(rows.Row(y), png.bits, png.width, pixels.Row(y));
  } else if (png.bits == 16) {
    Vectorized([values = pixels.Row<uint16_t>(0), count = png.row_size() / 2 * png.height] {
      for (size_t i = 0; i < count; ++i) values[i] = __builtin_bswap16(values[i]);
    });
  }
  const Palette* palette = PaletteOf(png, arena);
  if (palette || png.transparency.empty()) return {pixels, palette};
  return {(png.bits == 16 ? ApplyKey<uint16_t> : ApplyKey<uint8_t>)(pixels, png.transparency, arena)};
}

}  // namespace tfpicpac
