// An order whose batches have so many classes, with so many records of each.
//
// Each round shuffles the classes, and cuts them into batches. Those left over sit the round out. A class's
// records are shuffled and cut into hands in the same way, and each round plays its next hand.

#include "ops/common/random.h"
#include "ops/order/groups.h"
#include "ops/order/order.h"

namespace tfpicpac {
namespace {

class ClassBatches : public Order {
 public:
  ClassBatches(const Spec& spec, const Stream& stream)
      : shuffle_(stream.shuffle),
        groups_(spec["groups"], stream.size),
        classes_(spec["classes"].Integer(1, groups_.count())),
        per_class_(spec["per_class"].Integer(1)) {}

  int64_t IndexAt(uint64_t key, const StreamPlace& place, OrderTable) const override {
    if (!shuffle_) key = kUnshuffledKey;
    const int64_t seats = groups_.count() / classes_ * classes_;  // in a round
    const int64_t seat = place.in_stream / per_class_, round = seat / seats;
    const int64_t group = Permute(seat % seats, groups_.count(), Derive(Derive(key, kShuffling), round));

    const int64_t size = groups_.SizeOf(group), hands = std::max<int64_t>(size / per_class_, 1);
    const int64_t card = (round % hands * per_class_ + place.in_stream % per_class_) % size;
    const uint64_t deck = Derive(Derive(Derive(key, kWithinGroup), group), round / hands);
    return groups_.StartOf(group) + Permute(card, size, deck);
  }

 private:
  bool shuffle_;
  Groups groups_;
  int64_t classes_, per_class_;  // in a batch
};

const OrderType kClassBatches("ClassBatches", MakeOrder<ClassBatches>);

}  // namespace
}  // namespace tfpicpac
