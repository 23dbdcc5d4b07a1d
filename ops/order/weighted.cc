// An order that draws each record as often as its weight says.
//
// The weights lie end to end on a line, which is cut into as many equal parts as an epoch has places. Each
// place takes one part, and draws a point in it. This is stratified sampling: a record's chance is that of
// independent draws, but its count in an epoch varies less, and equal weights give a plain shuffle.

#include "ops/common/random.h"
#include "ops/order/order.h"

namespace tfpicpac {
namespace {

// Its table has the point at which each record's weight ends, on a line from 0 to 2^62.
class Weighted : public Order {
 public:
  Weighted(const Spec&, const Stream& stream) : stream_(stream) {}

  int64_t table_size() const override { return stream_.size; }

  int64_t IndexAt(uint64_t key, const StreamPlace& place, OrderTable ends) const override {
    if (!stream_.shuffle) key = kUnshuffledKey;
    const int64_t epoch = place.in_stream / stream_.size, slot = place.in_stream % stream_.size;
    const int64_t part =
        stream_.shuffle ? Permute(slot, stream_.size, Derive(Derive(key, kShuffling), epoch)) : slot;
    const uint64_t within = Derive(Derive(key, kRounding), place.in_stream) >> 2;
    return RecordAt((__int128{part} << 62 | within) / stream_.size, ends);
  }

  std::vector<int64_t> Candidates(uint64_t key, const StreamPlace& place, int64_t count,
                                  OrderTable ends) const override {
    RandomGenerator random(Derive(Derive(key, kCandidates), place.in_stream));
    std::vector<int64_t> indices(count);
    for (int64_t& index : indices) index = RecordAt(random.Bits() >> 2, ends);
    return indices;
  }

 private:
  // The last end is not searched, so the result is in the pool whatever the table holds.
  int64_t RecordAt(int64_t point, OrderTable ends) const {
    return std::upper_bound(ends, ends + stream_.size - 1, point) - ends;
  }

  Stream stream_;
};

const OrderType kWeighted("Weighted", MakeOrder<Weighted>);

}  // namespace
}  // namespace tfpicpac
