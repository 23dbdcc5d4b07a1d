// Which records a step delivers: a pure function of the seed, the pass's key and the step.
#pragma once

#include <cstdint>
#include <vector>

#include "ops/common/spec.h"

namespace tfpicpac {

// The positions of the records that a dataset draws on.
struct Pool {
  const int64_t* positions = nullptr;  // null for 0 ... size - 1
  int64_t size = 0;

  int64_t operator[](int64_t index) const { return positions ? positions[index] : index; }
};

struct Pick {
  int64_t position;  // its complement, which is negative, if it is a stand-in that evens out shards
  uint64_t key;      // of the sample's random draws
};

// The stream is a run of epochs, each as long as the pool. The pool is cut into groups (one, unless classes
// are balanced or sources weighted), and each group has a quota of every epoch's places.
class Sampler {
 public:
  explicit Sampler(const Spec& spec);

  // The pool's size that the groups add up to.
  int64_t size() const { return starts_.back(); }

  std::vector<Pick> Step(const Pool& pool, uint64_t seed, uint64_t pass_key, int64_t step) const;

 private:
  int64_t IndexAt(uint64_t key, int64_t place) const;

  int64_t batch_size_, shards_;
  bool shuffle_, repeat_;
  bool one_order_;                        // whether all epochs of a pass share their order
  std::vector<int64_t> starts_{0};        // of each group in the pool
  std::vector<int64_t> quota_starts_{0};  // of each group among an epoch's places, before they are shuffled
};

}  // namespace tfpicpac
