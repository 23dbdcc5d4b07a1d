// Memory for batches, used again once their consumer lets go. Fresh pages would cost about as much in faults
// as resampling the images that fill them.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

namespace tfpicpac {

class BufferPool : public std::enable_shared_from_this<BufferPool> {
 public:
  ~BufferPool();

  // Uninitialised, and aligned as TensorFlow needs. It may outlive the pool.
  std::shared_ptr<void> Take(size_t size);

 private:
  struct Mapping {
    void* data;
    size_t size;
  };

  void Keep(Mapping mapping);

  std::mutex mutex_;
  std::vector<Mapping> idle_;  // guarded by mutex_; oldest first
};

}  // namespace tfpicpac
