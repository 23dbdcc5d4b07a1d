// Asks storage for a whole batch's records at once, so that they arrive while the first are being decoded.
//
// Asking costs a system call for each record, which is wasted on those in the page cache. So it is done only
// while batches are seen to touch storage or to wait.
#pragma once

#include <atomic>

#include "ops/engine/source.h"

namespace tfpicpac {

// Lives, on one thread, while that makes a batch. `cold` carries what it saw to the next batch.
class ReadAhead {
 public:
  ReadAhead(const Source& source, const int64_t* positions, int64_t count, std::atomic<bool>& cold);
  ~ReadAhead();
  ReadAhead(const ReadAhead&) = delete;

 private:
  std::atomic<bool>& cold_;
  int64_t delays_before_;
};

}  // namespace tfpicpac
