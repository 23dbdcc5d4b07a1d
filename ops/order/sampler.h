// Which records a step delivers: a pure function of the seed, the pass's key and the step.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "ops/common/spec.h"
#include "ops/order/order.h"

namespace tfpicpac {

// The positions of the records that a dataset draws on.
struct Pool {
  const int64_t* positions = nullptr;  // null for 0 ... size - 1
  int64_t size = 0;

  int64_t operator[](int64_t index) const { return positions ? positions[index] : index; }
};

struct Pick {
  int64_t position;
  uint64_t key;  // of the sample's random draws
};

// Cuts an order's stream into batches, which the shards take in turn.
class Sampler {
 public:
  explicit Sampler(const Spec& spec);

  // How many positions a pool must have. If the order has a table, that follows them.
  int64_t size() const { return stream_.size; }

  std::vector<Pick> Step(const Pool& pool, uint64_t seed, uint64_t pass_key, int64_t step) const;

  // Returns the positions that the step's partners and stand-ins come from. None means the whole pool.
  std::vector<int64_t> Candidates(const Pool& pool, uint64_t seed, uint64_t pass_key, int64_t step) const;

 private:
  struct Batch {
    int64_t shard;
    int64_t first;  // among the shard's places
    int64_t count;
  };

  Batch BatchAt(const Pool& pool, int64_t step) const;
  OrderTable TableIn(const Pool& pool) const { return pool.positions ? pool.positions + size() : nullptr; }
  StreamPlace PlaceOf(int64_t shard, int64_t in_shard) const;

  Stream stream_;
  int64_t batch_size_;
  bool all_full_;       // whether every step that is asked for has a full batch
  int64_t candidates_;  // how many a step needs
  std::unique_ptr<Order> order_;
};

}  // namespace tfpicpac
