// What the samples of one batch have in common. A batch is one thread's work.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "ops/geometry/matrix.h"

namespace tfpicpac {

class Step;

class BatchState {
 public:
  BatchState(uint64_t key, int64_t stream_step) : key_(key), stream_step_(stream_step) {}

  // Of the draws that all its samples share.
  uint64_t key() const { return key_; }
  // Its number in the stream, over all shards.
  int64_t stream_step() const { return stream_step_; }

  // Returns the least size that holds every image which has reached `step` so far, with this one.
  Size Enclose(const Step* step, Size image) {
    Size& enclosing = enclosing_[step];
    const Size grown{std::max(enclosing.width, image.width), std::max(enclosing.height, image.height)};
    outgrown_ |= grown != enclosing;
    return enclosing = grown;
  }

  // Whether Enclose has changed an answer in this round, so that the plans before it are out of date.
  bool outgrown() const { return outgrown_; }
  void BeginRound() { outgrown_ = false; }

 private:
  uint64_t key_;
  int64_t stream_step_;
  std::map<const Step*, Size> enclosing_;
  bool outgrown_ = false;
};

}  // namespace tfpicpac
