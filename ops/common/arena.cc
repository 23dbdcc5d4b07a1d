#include "ops/common/arena.h"

#include <algorithm>

namespace tfpicpac {
namespace {

constexpr size_t kMaxKept = size_t{32} << 20;
#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
constexpr bool kPooled = false;  // a block for each allocation lets the sanitizer see overruns
#else
constexpr bool kPooled = true;
#endif

}  // namespace

void* Arena::AllocateBytes(size_t size) {
  size = (size + 2 * kSlack - 1) / kSlack * kSlack;
  if (!kPooled || blocks_.empty() || size > capacity_ - used_) {
    const size_t capacity = kPooled ? std::max({size, std::min(total_, kMaxKept), size_t{1} << 20}) : size;
    blocks_.push_back(std::unique_ptr<uint8_t[]>(new uint8_t[capacity + kSlack]));
    capacity_ = capacity;
    used_ = 0;
  }
  uint8_t* start = blocks_.back().get();
  start += -reinterpret_cast<uintptr_t>(start) % kSlack + used_;
  used_ += size;
  total_ += size;
  return start;
}

void Arena::Reset() {
  if (blocks_.size() > 1 || capacity_ > kMaxKept) {
    // One block that would have held everything serves the next sample.
    const size_t wanted = std::min(total_ + total_ / 4, kMaxKept);
    blocks_.clear();
    if (kPooled) AllocateBytes(wanted - 2 * kSlack);
  }
  used_ = total_ = 0;
}

}  // namespace tfpicpac
