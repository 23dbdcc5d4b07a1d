#include "ops/nms/ranking.h"

#include <algorithm>

#include "ops/common/error.h"
#include "ops/common/simd.h"

namespace tfpicpac {
namespace {

constexpr int64_t kBlock = 64;

// The first block from `start` on that holds a score above `floor`, or else the last, partial one.
int64_t SkipBlocks(const float* scores, int64_t start, int64_t count, float floor) {
  Vectorized([=, &start] {
    int64_t at = start;
    for (; at + kBlock <= count; at += kBlock) {
      int above = 0;
      for (int i = 0; i < kBlock; ++i) above += scores[at + i] > floor;
      if (above) break;
    }
    start = at;
  });
  return start;
}

// A radix sort on the score alone: it is stable, and the ranks come in order of index.
void SortByScore(std::vector<Rank>& ranks) {
  uint32_t starts[4][256] = {};
  for (const Rank rank : ranks) {
    for (int digit = 0; digit < 4; ++digit) ++starts[digit][rank >> (32 + 8 * digit) & 255];
  }
  std::vector<Rank> sorted(ranks.size());
  for (int digit = 0; digit < 4; ++digit) {
    uint32_t total = 0;
    for (uint32_t& start : starts[digit]) total += start, start = total - start;
    for (const Rank rank : ranks) sorted[starts[digit][rank >> (32 + 8 * digit) & 255]++] = rank;
    ranks.swap(sorted);
  }
}

// Keeps the best `count`, in their order, and returns the worst of them.
Rank Prune(std::vector<Rank>& ranks, size_t count) {
  std::vector<Rank> copy = ranks;
  std::nth_element(copy.begin(), copy.begin() + count - 1, copy.end());
  const Rank worst = copy[count - 1];
  ranks.erase(std::remove_if(ranks.begin(), ranks.end(), [=](Rank rank) { return rank > worst; }),
              ranks.end());
  return worst;
}

}  // namespace

Ranking::Ranking(const float* scores, int64_t count, float threshold, int64_t expected)
    : scores_(scores), count_(count), threshold_(threshold), wanted_(std::max<int64_t>(expected, 1)) {
  if (count > INT32_MAX)
    Fail(ErrorKind::kBadArgument, "an image has ", count, " scores, over the limit of 2^31");
}

bool Ranking::Refill() {
  if (!more_) return false;
  const Rank first = ranks_.empty() ? 0 : ranks_.back() + 1;
  // Choosing a large share of the scores costs more than sorting them all.
  if (wanted_ > size_t(count_) / 16) wanted_ = count_;
  ranks_.clear();
  ranks_.reserve(std::min<size_t>(2 * wanted_ + kBlock, count_));
  next_ = 0;
  more_ = false;
  float floor = threshold_;
  for (int64_t start = 0; (start = SkipBlocks(scores_, start, count_, floor)) < count_; start += kBlock) {
    Rank found[kBlock];
    int count = 0;
    for (int64_t i = start; i < std::min(start + kBlock, count_); ++i) {
      found[count] = MakeRank(scores_[i], i);
      count += (scores_[i] > floor) & (found[count] >= first);
    }
    ranks_.insert(ranks_.end(), found, found + count);
    if (ranks_.size() >= 2 * wanted_) floor = ScoreOf(Prune(ranks_, wanted_)), more_ = true;
  }
  ranks_.size() < 64 ? std::sort(ranks_.begin(), ranks_.end()) : SortByScore(ranks_);
  wanted_ *= 16;
  return !ranks_.empty();
}

}  // namespace tfpicpac
