// An order says which of a pool's records stands at each place of a stream. It holds no state.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "ops/common/registry.h"

namespace tfpicpac {

constexpr int64_t kMaxPoolSize = int64_t{1} << 52;

// What a key is derived for. The numbers decide every seeded stream, so they can never change.
enum OrderPurpose : uint64_t { kShuffling, kWithinGroup, kDraws, kRounding, kCandidates, kWithinWindow };

// Stands for the seed in an order that must draw even when it is not shuffled, so that all its passes agree.
constexpr uint64_t kUnshuffledKey = 0;

// An order's numbers for each record. They are too many for a spec, so they follow the pool's positions.
using OrderTable = const int64_t*;

// A run of epochs, each as long as the pool, that the shards take their batches from.
struct Stream {
  int64_t size;  // of the pool
  int64_t shards;
  bool shuffle;

  // How many of `count` records go to the shards below this one, if all share them as evenly as can be.
  int64_t SharedBefore(int64_t shard, int64_t count) const {
    return shard * (count / shards) + std::min(shard, count % shards);
  }
  int64_t ShareOf(int64_t shard, int64_t count) const { return count / shards + (shard < count % shards); }
};

// Where a sample stands. Both counts run on across epochs.
struct StreamPlace {
  int64_t in_stream;
  int64_t shard;
  int64_t in_shard;
};

class Order {
 public:
  virtual ~Order() = default;

  virtual int64_t table_size() const { return 0; }

  // Returns an index into the pool.
  virtual int64_t IndexAt(uint64_t key, const StreamPlace& place, OrderTable table) const = 0;

  // Returns up to `count` random indices that may be mixed into the batch that starts at `place`, or stand in
  // for its bad records. None means that any record of the pool may.
  virtual std::vector<int64_t> Candidates(uint64_t /*key*/, const StreamPlace& /*place*/, int64_t /*count*/,
                                          OrderTable) const {
    return {};
  }
};

using OrderType = Registered<std::unique_ptr<Order>(const Spec&, const Stream&)>;

// What to register as an OrderType.
template <typename T>
std::unique_ptr<Order> MakeOrder(const Spec& spec, const Stream& stream) {
  return std::make_unique<T>(spec, stream);
}

}  // namespace tfpicpac
