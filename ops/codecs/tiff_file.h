// An open TIFF, for libtiff.
#pragma once

#include <tiffio.h>

#include <cstdio>
#include <exception>
#include <memory>
#include <new>

#include "ops/codecs/formats.h"
#include "ops/codecs/tiff_tags.h"

namespace tfpicpac {

// The process's global handlers are left alone where libtiff allows it.
class TiffFile {
 public:
  explicit TiffFile(TiffBytes bytes) : bytes_(bytes) {
    // To read, without mapping the file or chopping its strips, and with only the needed parts of its tables.
    constexpr char kMode[] = "rmcO";
    const auto write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return 0; };
    const auto close = [](thandle_t) { return 0; };
    const auto size = [](thandle_t self) -> toff_t { return static_cast<TiffFile*>(self)->bytes_.size(); };
#if TIFFLIB_VERSION >= 20221213
    TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
    if (!options) throw std::bad_alloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, Remember, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options, Remember, this);
    tiff_.reset(
        TIFFClientOpenExt("TIFF", kMode, this, Read, write, Seek, close, size, nullptr, nullptr, options));
    TIFFOpenOptionsFree(options);
#else
    [[maybe_unused]] static const auto silenced =
        (TIFFSetErrorHandler(nullptr), TIFFSetWarningHandler(nullptr));
    tiff_.reset(TIFFClientOpen("TIFF", kMode, this, Read, write, Seek, close, size, nullptr, nullptr));
#endif
    RethrowReadError();
    if (!tiff_) FailDamaged("TIFF data ends or is corrupt in the header (", reason, ")");
  }
  TiffFile(const TiffFile&) = delete;

  TIFF* get() const { return tiff_.get(); }

  const TiffBytes& bytes() const { return bytes_; }

  // An exception must not unwind through libtiff, so this is to be called after whatever may have read.
  void RethrowReadError() const {
    if (read_error_) std::rethrow_exception(read_error_);
  }

  void MoveToDirectory(uint64_t offset) const {
    const bool moved = offset == TIFFCurrentDirOffset(get()) || TIFFSetSubDirectory(get(), offset);
    RethrowReadError();
    if (!moved) FailDamaged("TIFF data ends or is corrupt in a page's header (", reason, ")");
  }

  template <typename T = uint16_t>
  T Field(uint32_t tag, T absent = 0) const {
    TIFFGetField(get(), tag, &absent);
    return absent;
  }

  char reason[160] = "no reason given";

 private:
  static int Remember(TIFF*, void* self, const char*, const char* format, va_list values) {
    std::vsnprintf(static_cast<TiffFile*>(self)->reason, sizeof reason, format, values);
    return 1;
  }

  static tmsize_t Read(thandle_t handle, void* to, tmsize_t wanted) {
    TiffFile& self = *static_cast<TiffFile*>(handle);
    try {
      self.CheckReadSize(wanted);
      const size_t count = self.bytes_.Read(self.at_, wanted, to);
      self.at_ += count;
      return count;
    } catch (...) {
      self.read_error_ = std::current_exception();
      return 0;
    }
  }

  // libtiff holds what it reads in one piece, so that is what the limit on a record's bytes applies to.
  void CheckReadSize(tmsize_t wanted) const {
    if (bytes_.parts && wanted > bytes_.parts->max_bytes()) {
      Fail(ErrorKind::kBadData, "a strip, tile or tag of the TIFF has ", wanted, " bytes, past the limit of ",
           bytes_.parts->max_bytes(), "; raise max_record_bytes if it is really that large");
    }
  }

  static toff_t Seek(thandle_t handle, toff_t offset, int whence) {
    TiffFile& self = *static_cast<TiffFile*>(handle);
    return self.at_ = offset + (whence == SEEK_CUR ? self.at_ : whence == SEEK_END ? self.bytes_.size() : 0);
  }

  TiffBytes bytes_;
  std::exception_ptr read_error_;
  toff_t at_ = 0;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace tfpicpac
