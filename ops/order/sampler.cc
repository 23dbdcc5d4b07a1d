#include "ops/order/sampler.h"

#include <algorithm>

#include "ops/common/error.h"
#include "ops/common/random.h"

namespace tfpicpac {

Sampler::Sampler(const Spec& spec)
    : stream_{spec["size"].Integer(1, kMaxPoolSize), spec["shards"].Integer(1), spec["shuffle"].Flag()},
      batch_size_(spec["batch_size"].Integer(1)),
      all_full_(spec["all_full"].Flag()),
      candidates_(spec["candidates"].null() ? 0 : spec["candidates"].Integer()),
      order_(OrderType::Find("order", spec["order"]["type"].String())(spec["order"], stream_)) {}

Sampler::Batch Sampler::BatchAt(const Pool& pool, int64_t step) const {
  if (step < 0 || step > (INT64_MAX / 2) / batch_size_) {
    Fail(ErrorKind::kBadArgument, "step ", step, " is out of range");
  }
  if (const int64_t wanted = size() + order_->table_size(); pool.size != wanted) {
    Fail(ErrorKind::kBadArgument, "the pool has ", pool.size, " positions, not ", wanted);
  }
  const int64_t shard = step % stream_.shards, round = step / stream_.shards;
  if (all_full_) return {shard, round * batch_size_, batch_size_};

  // Shards that run in lockstep need equally many steps. So one that would have nothing left for the last
  // round keeps a record back for it.
  const int64_t length = stream_.ShareOf(shard, size());
  const int64_t last_round = (stream_.ShareOf(0, size()) - 1) / batch_size_;
  const bool keeps_one = batch_size_ > 1 && length > 1 && length == last_round * batch_size_;
  const auto start_of = [&](int64_t number) {
    return keeps_one && number == last_round ? length - 1 : std::min(number * batch_size_, length);
  };
  return {shard, start_of(round), start_of(round + 1) - start_of(round)};
}

StreamPlace Sampler::PlaceOf(int64_t shard, int64_t in_shard) const {
  const int64_t round_size = batch_size_ * stream_.shards, round_start = in_shard / batch_size_ * round_size;
  const int64_t in_round = all_full_ ? round_size : std::min(round_size, size() - round_start);
  return {round_start + stream_.SharedBefore(shard, in_round) + in_shard % batch_size_, shard, in_shard};
}

std::vector<Pick> Sampler::Step(const Pool& pool, uint64_t seed, uint64_t pass_key, int64_t step) const {
  const Batch batch = BatchAt(pool, step);
  const uint64_t key = Derive(seed, pass_key);
  std::vector<Pick> picks;
  picks.reserve(batch.count);
  for (int64_t i = 0; i < batch.count; ++i) {
    const StreamPlace place = PlaceOf(batch.shard, batch.first + i);
    picks.push_back(
        {pool[order_->IndexAt(key, place, TableIn(pool))], Derive(Derive(key, kDraws), place.in_stream)});
  }
  return picks;
}

std::vector<int64_t> Sampler::Candidates(const Pool& pool, uint64_t seed, uint64_t pass_key,
                                         int64_t step) const {
  const Batch batch = BatchAt(pool, step);
  std::vector<int64_t> positions = order_->Candidates(
      Derive(seed, pass_key), PlaceOf(batch.shard, batch.first), candidates_, TableIn(pool));
  for (int64_t& position : positions) position = pool[position];
  return positions;
}

}  // namespace tfpicpac
