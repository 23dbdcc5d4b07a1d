// Hands out scores from the best down, and sorts only as many as are asked for.
#pragma once

#include <cstdint>
#include <vector>

#include "ops/common/bytes.h"

namespace tfpicpac {

// A score and its index in one number. A smaller rank has a higher score or, on ties, a lower index.
using Rank = uint64_t;

// Its own inverse: reverses the order of positive floats' bits, and leaves negative ones behind them.
constexpr uint32_t Descending(uint32_t bits) { return bits >> 31 ? bits : bits ^ 0x7FFFFFFF; }

inline Rank MakeRank(float score, uint32_t index) {
  score += 0.f;  // -0 ties with 0
  return Rank{Descending(Load<uint32_t>(&score))} << 32 | index;
}

inline float ScoreOf(Rank rank) {
  const uint32_t bits = Descending(rank >> 32);
  return Load<float>(&bits);
}

constexpr int32_t IndexOf(Rank rank) { return static_cast<uint32_t>(rank); }

class Ranking {
 public:
  // Of the scores above `threshold`, which NaN never is. `expected` guesses how many will be taken: each time
  // that proves too few, the scores are read again. They must outlive the ranking.
  Ranking(const float* scores, int64_t count, float threshold, int64_t expected);

  bool Done() { return next_ == ranks_.size() && !Refill(); }

  // Unless Done().
  Rank Peek() const { return ranks_[next_]; }
  Rank Take() { return ranks_[next_++]; }

  // The index that will be taken `steps` from now, or 0 if that is not yet known.
  int32_t Ahead(size_t steps) const {
    return next_ + steps < ranks_.size() ? IndexOf(ranks_[next_ + steps]) : 0;
  }

 private:
  bool Refill();

  const float* scores_;
  int64_t count_;
  float threshold_;
  size_t wanted_;
  bool more_ = true;
  std::vector<Rank> ranks_;
  size_t next_ = 0;
};

}  // namespace tfpicpac
