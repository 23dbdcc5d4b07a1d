#include "ops/engine/read_ahead.h"

#include <sys/resource.h>

namespace tfpicpac {
namespace {

// Blocks that this thread has fetched, plus the times it has slept: not every file system counts blocks.
int64_t Delays() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_inblock + usage.ru_nvcsw;
}

}  // namespace

ReadAhead::ReadAhead(const Source& source, const int64_t* positions, int64_t count, std::atomic<bool>& cold)
    : cold_(cold), delays_before_(Delays()) {
  if (!cold.load(std::memory_order_relaxed)) return;
  for (int64_t i = 0; i < count; ++i) {
    if (positions[i] >= 0 && positions[i] < source.size()) source.Prefetch(positions[i]);
  }
}

ReadAhead::~ReadAhead() {
  const bool cold = Delays() != delays_before_;
  if (cold != cold_.load(std::memory_order_relaxed)) cold_ = cold;
}

}  // namespace tfpicpac
