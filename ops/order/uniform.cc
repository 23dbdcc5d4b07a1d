// The usual order: each epoch is a shuffle of the whole pool. With repeats, each record takes that many
// places in a row, so an epoch ends before it has come to the rest of its shuffle.

#include "ops/common/random.h"
#include "ops/order/order.h"

namespace tfpicpac {
namespace {

class Uniform : public Order {
 public:
  Uniform(const Spec& spec, const Stream& stream)
      : stream_(stream),
        one_order_(spec["one_order"].Flag()),
        repeats_(spec["repeats"].null() ? 1 : spec["repeats"].Integer(1)) {}

  int64_t IndexAt(uint64_t key, const StreamPlace& place, OrderTable) const override {
    const int64_t epoch = one_order_ ? 0 : place.in_stream / stream_.size;
    const int64_t slot = place.in_stream % stream_.size / repeats_;
    return stream_.shuffle ? Permute(slot, stream_.size, Derive(Derive(key, kShuffling), epoch)) : slot;
  }

 private:
  Stream stream_;
  bool one_order_;  // whether all epochs of a pass share their order
  int64_t repeats_;
};

const OrderType kUniform("Uniform", MakeOrder<Uniform>);

}  // namespace
}  // namespace tfpicpac
