// Starts reading part of a file into the page cache, without waiting for it.
#pragma once

#include <fcntl.h>

#include <algorithm>
#include <cstdint>

namespace tfpicpac {

inline void PrefetchRange(int descriptor, uint64_t offset, uint64_t count) {
  // Linux cuts each request down to the device's read-ahead size, which is at least this by default.
  constexpr uint64_t kPiece = 128 << 10;
  // Of a larger record, the rest is read at the device's full speed anyway.
  constexpr uint64_t kMost = 16 << 20;
  for (uint64_t done = 0; done < std::min(count, kMost); done += kPiece) {
    posix_fadvise(descriptor, offset + done, std::min(kPiece, count - done), POSIX_FADV_WILLNEED);
  }
}

}  // namespace tfpicpac
