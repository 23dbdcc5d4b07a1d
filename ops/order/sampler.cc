#include "ops/order/sampler.h"

#include <algorithm>

#include "ops/common/error.h"
#include "ops/common/random.h"

namespace tfpicpac {
namespace {

constexpr int64_t kMaxCount = int64_t{1} << 52;
enum Purpose : uint64_t { kOrder, kWithinGroup, kDraws };

}  // namespace

Sampler::Sampler(const Spec& spec)
    : batch_size_(spec["batch_size"].Integer(1)),
      shards_(spec["shards"].Integer(1)),
      shuffle_(spec["shuffle"].Flag()),
      repeat_(spec["repeat"].Flag()),
      one_order_(spec["one_order"].Flag()) {
  for (const Spec& group : spec["groups"].Items()) {
    starts_.push_back(starts_.back() + group[0].Integer(1, kMaxCount - starts_.back()));
    quota_starts_.push_back(quota_starts_.back() + group[1].Integer(0, kMaxCount - quota_starts_.back()));
  }
  if (size() == 0 || quota_starts_.back() != size()) {
    Fail(ErrorKind::kBadArgument, "the sampler's quotas add up to ", quota_starts_.back(), ", not ", size());
  }
}

int64_t Sampler::IndexAt(uint64_t key, int64_t place) const {
  const int64_t epoch = one_order_ ? 0 : place / size();
  int64_t slot = place % size();
  if (shuffle_) slot = Permute(slot, size(), Derive(Derive(key, kOrder), epoch));
  if (starts_.size() == 2) return slot;

  // A group's records are dealt like cards, across epochs: none comes again until all have come.
  const size_t group =
      std::upper_bound(quota_starts_.begin(), quota_starts_.end(), slot) - quota_starts_.begin() - 1;
  const int64_t count = starts_[group + 1] - starts_[group];
  const int64_t dealt =
      epoch * (quota_starts_[group + 1] - quota_starts_[group]) + slot - quota_starts_[group];
  const uint64_t deck = Derive(Derive(Derive(key, kWithinGroup), group), dealt / count);
  return starts_[group] + (shuffle_ ? Permute(dealt % count, count, deck) : dealt % count);
}

std::vector<Pick> Sampler::Step(const Pool& pool, uint64_t seed, uint64_t pass_key, int64_t step) const {
  if (step < 0 || step > (INT64_MAX / 2) / batch_size_) {
    Fail(ErrorKind::kBadArgument, "step ", step, " is out of range");
  }
  if (pool.size != size())
    Fail(ErrorKind::kBadArgument, "the pool has ", pool.size, " positions, not ", size());
  int64_t first = step * batch_size_, count = batch_size_;
  if (!repeat_) {
    // Shards take steps in turn, and share the records of the last round equally.
    const int64_t round_start = step / shards_ * shards_ * batch_size_;
    count = std::clamp<int64_t>((size() - round_start + shards_ - 1) / shards_, 0, batch_size_);
    first = round_start + step % shards_ * count;
  }
  const uint64_t key = Derive(seed, pass_key);
  std::vector<Pick> picks;
  picks.reserve(count);
  for (int64_t place = first; place < first + count; ++place) {
    const int64_t position = pool[IndexAt(key, place)];
    picks.push_back({repeat_ || place < size() ? position : ~position, Derive(Derive(key, kDraws), place)});
  }
  return picks;
}

}  // namespace tfpicpac
