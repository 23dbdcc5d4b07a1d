// The tags of a TIFF directory, which is also the layout of an EXIF block. libtiff knows only some tags, and
// which depends on its version.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ops/common/bytes.h"
#include "ops/common/file_parts.h"

namespace tfpicpac {

// A view of a TIFF's bytes: in `parts` if that is set, and otherwise in memory.
struct TiffBytes {
  Bytes memory;
  const FileParts* parts = nullptr;

  uint64_t size() const { return parts ? parts->size() : memory.size(); }
  // Both stop at the end of the file. The first returns how many bytes it read.
  size_t Read(uint64_t offset, size_t count, void* to) const;
  std::string Read(uint64_t offset, size_t count) const;
};

// One tag's values, which are read when asked for. A tag that is absent, or lies outside the file, has none.
struct TiffTag {
  TiffBytes file;
  uint64_t offset = 0, count = 0;
  int value_size = 1;
  bool is_unsigned = false, big_endian = false;

  // An unsigned integer, or `absent`.
  uint64_t Number(uint64_t index = 0, uint64_t absent = 0) const;
  // The first 256 bytes, at most.
  std::string Text() const;
};

// A directory that is cut off has the tags before the cut. It must not outlive the file's bytes.
class TiffDirectory {
 public:
  // These give nothing for an offset of 0, or one outside the file.
  static std::optional<TiffDirectory> First(TiffBytes file);
  std::optional<TiffDirectory> At(uint64_t offset) const;
  std::optional<TiffDirectory> Next() const;

  TiffTag operator[](int tag) const;

  uint64_t offset() const { return offset_; }
  // In bytes, without the values that lie elsewhere.
  size_t size() const { return count_size() + entries_.size(); }

 private:
  size_t count_size() const { return word_ == 8 ? 8 : 2; }
  size_t entry_size() const { return 4 + 2 * word_; }
  uint64_t NumberInFile(uint64_t offset, size_t size) const;
  uint64_t NumberInEntries(size_t at, size_t size) const;

  TiffBytes file_;
  std::string entries_;
  uint64_t offset_ = 0;
  size_t word_ = 4;  // the size of an offset: 8 in BigTIFF
  bool big_endian_ = false;
};

}  // namespace tfpicpac
