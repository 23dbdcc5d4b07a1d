// A PNG's rows through libpng, which inflates, unfilters and de-interlaces.
#include "ops/codecs/png.h"

#include <png.h>

#include <cstdio>
#include <new>

#include "ops/codecs/formats.h"

namespace tfpicpac {
namespace {

class RowReader {
 public:
  explicit RowReader(Bytes bytes) : rest_(bytes) {
    reader_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, Abandon, Warn);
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

  // libpng would drop a damaged chunk such as tRNS and go on. Its warning starts with the type.
  static void Warn(png_structp reader, const char* reason) {
    const Bytes text = reason;
    if (text.find("CRC error") != Bytes::npos && !IsCrcIgnored(text.substr(0, 4))) Abandon(reader, reason);
  }

  Bytes rest_;
  png_structp reader_ = nullptr;
  png_infop header_ = nullptr;
  int passes_ = 0, pass_ = 0, row_ = 0;
  bool ran_out_ = false;
  char reason_[128] = "";
};

}  // namespace

Pixels ReadRowsWithLibpng(const Png& png, Arena& arena) {
  const Pixels rows = Pixels::Allocate(arena, png.row_size(), png.height, 1, Depth::kU8);
  RowReader(png.file).Read(rows);
  return rows;
}

}  // namespace tfpicpac
