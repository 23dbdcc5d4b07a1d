// The tags of a TIFF directory, which is also the layout of an EXIF block. libtiff knows only some tags, and
// which depends on its version.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/common/bytes.h"

namespace tfpicpac {

// One tag's values. A tag that is absent, or that lies outside the file, has none.
struct TiffTag {
  Bytes data;
  int value_size = 1;
  bool is_unsigned = false, big_endian = false;

  size_t count() const { return data.size() / value_size; }
  // An unsigned integer, or `absent`.
  uint64_t Number(size_t index = 0, uint64_t absent = 0) const;
};

// A view of the file's bytes. A directory that is cut off has the tags before the cut.
class TiffDirectory {
 public:
  // These give nothing for an offset of 0, or one outside the file.
  static std::optional<TiffDirectory> First(Bytes file);
  std::optional<TiffDirectory> At(uint64_t offset) const;
  std::optional<TiffDirectory> Next() const;

  TiffTag operator[](int tag) const;

  uint64_t offset() const { return offset_; }
  // In bytes, without the values that lie elsewhere.
  size_t size() const { return count_size() + entries_.size(); }

 private:
  size_t count_size() const { return word_ == 8 ? 8 : 2; }
  size_t entry_size() const { return 4 + 2 * word_; }
  uint64_t Read(Bytes from, uint64_t at, size_t size) const;

  Bytes file_, entries_;
  uint64_t offset_ = 0;
  size_t word_ = 4;  // the size of an offset: 8 in BigTIFF
  bool big_endian_ = false;
};

}  // namespace tfpicpac
