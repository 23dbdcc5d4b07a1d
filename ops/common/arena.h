// Scratch memory for one sample: allocation is a pointer bump, and the next sample reuses the same warm
// pages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace tfpicpac {

class Arena {
 public:
  // Every allocation is aligned to this, and is followed by at least this many bytes that belong to nothing
  // else, so SIMD loops may read and write a whole vector past the end.
  static constexpr size_t kSlack = 64;

  // Uninitialised, and valid until Reset. Throws std::bad_alloc.
  template <typename T>
  T* Allocate(size_t count) {
    return static_cast<T*>(AllocateBytes(count * sizeof(T)));
  }

  // Forgets all allocations. The memory is kept, unless an unusually large image made it grow.
  void Reset();

 private:
  void* AllocateBytes(size_t size);

  std::vector<std::unique_ptr<uint8_t[]>> blocks_;
  size_t capacity_ = 0;  // of the last block
  size_t used_ = 0;      // of the last block
  size_t total_ = 0;     // handed out since Reset
};

}  // namespace tfpicpac
