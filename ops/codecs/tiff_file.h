// An open TIFF, for libtiff.
#pragma once

#include <tiffio.h>

#include <cstdio>
#include <memory>
#include <new>

#include "ops/codecs/formats.h"

namespace tfpicpac {

// The process's global handlers are left alone where libtiff allows it.
class TiffFile {
 public:
  explicit TiffFile(Bytes bytes) : bytes_(bytes) {
    const auto write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return 0; };
    const auto close = [](thandle_t) { return 0; };
    const auto size = [](thandle_t self) -> toff_t { return static_cast<TiffFile*>(self)->bytes_.size(); };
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
  TiffFile(const TiffFile&) = delete;

  TIFF* get() const { return tiff_.get(); }

  void MoveToDirectory(uint64_t offset) const {
    if (offset != TIFFCurrentDirOffset(get()) && !TIFFSetSubDirectory(get(), offset)) {
      FailDamaged("TIFF data ends or is corrupt in a page's header (", reason, ")");
    }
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
    if (self.at_ >= self.bytes_.size()) return 0;
    const size_t count = self.bytes_.copy(static_cast<char*>(to), wanted, self.at_);
    self.at_ += count;
    return count;
  }

  static toff_t Seek(thandle_t handle, toff_t offset, int whence) {
    TiffFile& self = *static_cast<TiffFile*>(handle);
    return self.at_ = offset + (whence == SEEK_CUR ? self.at_ : whence == SEEK_END ? self.bytes_.size() : 0);
  }

  Bytes bytes_;
  toff_t at_ = 0;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace tfpicpac
