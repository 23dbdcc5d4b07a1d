// A pool that is sorted into groups, such as classes.
#pragma once

#include <algorithm>
#include <vector>

#include "ops/common/error.h"
#include "ops/common/spec.h"

namespace tfpicpac {

class Groups {
 public:
  // `sizes` lists how many records each group has.
  Groups(const Spec& sizes, int64_t pool_size) {
    for (const Spec& size : sizes.Items()) {
      starts_.push_back(starts_.back() + size.Integer(1, pool_size - starts_.back()));
    }
    if (starts_.back() != pool_size) {
      Fail(ErrorKind::kBadArgument, "the groups must hold all ", pool_size, " records");
    }
  }

  int64_t count() const { return starts_.size() - 1; }
  int64_t StartOf(int64_t group) const { return starts_[group]; }
  int64_t SizeOf(int64_t group) const { return starts_[group + 1] - starts_[group]; }
  int64_t GroupAt(int64_t index) const {
    return std::upper_bound(starts_.begin(), starts_.end(), index) - starts_.begin() - 1;
  }

 private:
  std::vector<int64_t> starts_{0};  // of each group in the pool, and then the pool's size
};

}  // namespace tfpicpac
