#include "ops/common/buffer_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <new>

namespace tfpicpac {
namespace {

constexpr std::align_val_t kAlignment{64};
constexpr size_t kSmallestPooled = size_t{128} << 10;

// Every thread that makes batches may have its images and masks come back at once. Unmapping them would
// interrupt all the others, so the number of idle buffers that a pool keeps follows the number of threads.
std::atomic<size_t> makers{0};

struct Maker {
  Maker() { ++makers; }
  ~Maker() { --makers; }
};

size_t MostIdle() { return std::max<size_t>(4, 2 * makers); }

}  // namespace

BufferPool::~BufferPool() {
  for (const Mapping& mapping : idle_) munmap(mapping.data, mapping.size);
}

std::shared_ptr<void> BufferPool::Take(size_t size) {
  if (size < kSmallestPooled) {
    return {operator new(size, kAlignment), [](void* data) { operator delete(data, kAlignment); }};
  }
  thread_local const Maker maker;
  Mapping mapping{nullptr, size};
  {
    const std::lock_guard lock(mutex_);
    const auto fits = [&](const Mapping& idle) { return idle.size >= size && idle.size / 2 <= size; };
    if (const auto found = std::find_if(idle_.rbegin(), idle_.rend(), fits); found != idle_.rend()) {
      mapping = *found;
      idle_.erase(found.base() - 1);
    }
  }
  if (!mapping.data) {
    mapping.data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping.data == MAP_FAILED) throw std::bad_alloc();
    madvise(mapping.data, size, MADV_HUGEPAGE);
  }
  return {mapping.data, [mapping, weak = weak_from_this()](void*) {
            const auto pool = weak.lock();
            pool ? pool->Keep(mapping) : void(munmap(mapping.data, mapping.size));
          }};
}

void BufferPool::Keep(Mapping mapping) {
  std::unique_lock lock(mutex_);
  idle_.push_back(mapping);
  if (idle_.size() <= MostIdle()) return;
  const Mapping oldest = idle_.front();
  idle_.erase(idle_.begin());
  lock.unlock();
  munmap(oldest.data, oldest.size);
}

}  // namespace tfpicpac
