// An order whose batches keep to one bucket of similar records, and which has each record once an epoch.
//
// Each epoch shuffles the records within their buckets, lays the buckets in a row, cuts the row into batches,
// and shuffles those. So one batch at most spans each border between neighbouring buckets:
//
//   row       | a a a a a a a | b b b b b b b b b | c c |
//   batches   [ a a a a ][ a a a b ][ b b ][ b b b b ][ b b c c ]
//
// The short batch is cut from a random place, so that dropping it is fair to all buckets, and it comes last.
// An endless stream fills it up with the records that follow it in the row.

#include "ops/common/random.h"
#include "ops/order/groups.h"
#include "ops/order/order.h"

namespace tfpicpac {
namespace {

class Buckets : public Order {
 public:
  Buckets(const Spec& spec, const Stream& stream)
      : stream_(stream), groups_(spec["groups"], stream.size), batch_size_(spec["batch_size"].Integer(1)) {}

  int64_t IndexAt(uint64_t key, const StreamPlace& place, OrderTable) const override {
    const int64_t length = (stream_.size + batch_size_ - 1) / batch_size_ * batch_size_;
    const int64_t epoch = place.in_stream / length, slot = place.in_stream % length;
    if (!stream_.shuffle) return std::min(slot, stream_.size - 1);

    const int64_t offset = (StartOfBatch(key, epoch, slot / batch_size_) + slot % batch_size_) % stream_.size;
    const int64_t bucket = groups_.GroupAt(offset), start = groups_.StartOf(bucket);
    const uint64_t bucket_key = Derive(Derive(Derive(key, kWithinGroup), bucket), epoch);
    return start + Permute(offset - start, groups_.SizeOf(bucket), bucket_key);
  }

 private:
  // Returns the offset in the row at which an epoch's `number`-th batch starts.
  int64_t StartOfBatch(uint64_t key, int64_t epoch, int64_t number) const {
    const int64_t full = stream_.size / batch_size_, short_size = stream_.size % batch_size_;
    const int64_t before_short = RandomGenerator(Derive(Derive(key, kRounding), epoch)).Below(full + 1);
    if (number == full) return before_short * batch_size_;
    const int64_t batch = Permute(number, full, Derive(Derive(key, kShuffling), epoch));
    return batch * batch_size_ + (batch < before_short ? 0 : short_size);
  }

  Stream stream_;
  Groups groups_;
  int64_t batch_size_;
};

const OrderType kBuckets("Buckets", MakeOrder<Buckets>);

}  // namespace
}  // namespace tfpicpac
