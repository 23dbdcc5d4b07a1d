// A large image file that stays on disk, so that a decoder reads only the parts that it needs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/common/arena.h"
#include "ops/common/bytes.h"

namespace tfpicpac {

// It serves one thread, for one sample.
class FileParts {
 public:
  virtual ~FileParts() = default;

  virtual uint64_t size() const = 0;
  // The range must lie within size(). Throws kBadData if it fails a checksum, and kIo if the file has
  // changed.
  virtual void Read(uint64_t offset, size_t count, void* to) const = 0;
  // The most that a reader may hold in memory at once.
  virtual int64_t max_bytes() const = 0;
};

// Throws kBadData if the file has more than its max_bytes().
Bytes ReadAll(const FileParts& file, Arena& arena);

}  // namespace tfpicpac
