// An order that reads only a small part of the pool at a time, for data that is larger than its cache.
//
// The pool is cut into blocks of neighbouring records. Each epoch shuffles the blocks, and deals equally many
// to each shard. What is left at the pool's end makes one short block for each. A shard lays its blocks in a
// row, cuts the row into windows, and shuffles the records of one window after another:
//
//   pool      | 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 |a|b|
//   shard 0   [ 7 | 2 |a][ 9 | 0 | 4 ]
//   shard 1   [ 5 | 8 | 1 ][b| 3 | 6 ]

#include "ops/common/random.h"
#include "ops/order/order.h"

namespace tfpicpac {
namespace {

// One shard's blocks in one epoch. A slot is a block's place in the row, and an offset is a record's.
class BlockRow {
 public:
  BlockRow(const Stream& stream, int64_t block_size, int64_t shard, uint64_t epoch_key)
      : stream_(stream),
        block_size_(block_size),
        shard_(shard),
        epoch_key_(epoch_key),
        full_blocks_(stream.size / stream.shards / block_size),
        left_over_(stream.size - full_blocks_ * block_size * stream.shards),
        short_size_(stream.ShareOf(shard, left_over_)),
        short_slot_(stream.shuffle ? RandomGenerator(Derive(~epoch_key, shard)).Below(slots())
                                   : full_blocks_) {}

  int64_t slots() const { return full_blocks_ + 1; }

  int64_t StartOf(int64_t slot) const {
    return slot <= short_slot_ ? slot * block_size_ : (slot - 1) * block_size_ + short_size_;
  }

  int64_t SlotAt(int64_t offset) const {
    if (offset < StartOf(short_slot_)) return offset / block_size_;
    return offset < StartOf(short_slot_ + 1) ? short_slot_ : (offset - short_size_) / block_size_ + 1;
  }

  // Returns an index into the pool.
  int64_t IndexAt(int64_t offset) const {
    const int64_t slot = SlotAt(offset), within = offset - StartOf(slot);
    if (slot == short_slot_) {
      return stream_.size - left_over_ + stream_.SharedBefore(shard_, left_over_) + within;
    }
    int64_t block = shard_ * full_blocks_ + slot - (slot > short_slot_);
    if (stream_.shuffle) block = Permute(block, full_blocks_ * stream_.shards, epoch_key_);
    return block * block_size_ + within;
  }

 private:
  Stream stream_;
  int64_t block_size_, shard_;
  uint64_t epoch_key_;
  int64_t full_blocks_;  // of each shard
  int64_t left_over_;    // records in the short blocks of all shards
  int64_t short_size_, short_slot_;
};

class Blocks : public Order {
 public:
  Blocks(const Spec& spec, const Stream& stream)
      : stream_(stream), block_size_(spec["block_size"].Integer(1)), window_(spec["window"].Integer(1)) {}

  int64_t IndexAt(uint64_t key, const StreamPlace& place, OrderTable) const override {
    const Window window = WindowAt(key, place);
    const int64_t within = stream_.shuffle ? Permute(window.passed, window.size, window.key) : window.passed;
    return window.row.IndexAt(window.start + within);
  }

  std::vector<int64_t> Candidates(uint64_t key, const StreamPlace& place, int64_t count,
                                  OrderTable) const override {
    const Window window = WindowAt(key, place);
    const uint64_t other = Derive(Derive(key, kCandidates), place.in_stream);
    std::vector<int64_t> indices;
    for (int64_t i = 0; i < std::min(count, window.size); ++i) {
      indices.push_back(window.row.IndexAt(window.start + Permute(i, window.size, other)));
    }
    return indices;
  }

 private:
  struct Window {
    BlockRow row;
    int64_t start, size;  // in the row, in records
    int64_t passed;       // how many of its places come before the one that was asked for
    uint64_t key;
  };

  // A row's windows differ by at most one block, since a small last one would make batches that are not
  // mixed.
  Window WindowAt(uint64_t key, const StreamPlace& place) const {
    const int64_t length = stream_.ShareOf(place.shard, stream_.size);
    if (length == 0) Fail(ErrorKind::kBadArgument, "there are more shards than records");
    const int64_t epoch = place.in_shard / length, offset = place.in_shard % length;
    const BlockRow row(stream_, block_size_, place.shard, Derive(Derive(key, kShuffling), epoch));
    const __int128 windows = (row.slots() + window_ - 1) / window_;
    const __int128 number = ((row.SlotAt(offset) + 1) * windows - 1) / row.slots();
    const int64_t start = row.StartOf(number * row.slots() / windows);
    const int64_t end = row.StartOf((number + 1) * row.slots() / windows);
    const uint64_t row_key = Derive(Derive(Derive(key, kWithinWindow), epoch), place.shard);
    return {row, start, end - start, offset - start, Derive(row_key, start)};
  }

  Stream stream_;
  int64_t block_size_;  // records
  int64_t window_;      // blocks, at most
};

const OrderType kBlocks("Blocks", MakeOrder<Blocks>);

}  // namespace
}  // namespace tfpicpac
