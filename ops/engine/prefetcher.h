// Tells a source which records the coming steps will read, so that those in a bucket are downloaded in time.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "ops/engine/source.h"
#include "ops/order/sampler.h"

namespace tfpicpac {

// What it remembers changes only speed. Threads may share one.
class Prefetcher {
 public:
  // Without the key "prefetch" in the spec, it does nothing.
  explicit Prefetcher(const Spec& sampler_spec);

  // To be called before each step is loaded.
  void LookAhead(const Sampler& sampler, const Pool& pool, uint64_t seed, uint64_t pass_key,
                 int64_t step) const;

 private:
  std::shared_ptr<Storage> storage_;
  int64_t reach_ = 0;             // how far past a step to look
  int64_t stride_ = 1, end_ = 0;  // of the steps

  mutable std::mutex mutex_;  // guards the rest
  mutable uint64_t pass_key_ = 0;
  mutable int64_t next_ = -1;              // the first step that has not been looked at
  mutable std::vector<int64_t> unlinked_;  // positions whose links have not been followed
};

}  // namespace tfpicpac
