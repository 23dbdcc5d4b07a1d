// The order of balanced classes and weighted sources. The pool is cut into groups, and each has a quota of
// every epoch's places.
//
// A quota need not be whole. The quotas lie end to end on a line, and each epoch shifts that line by another
// fraction before it rounds their edges down. So a group gets the whole number just below or above its quota,
// and the quota itself on average.
//
// A group's records are dealt like cards, across epochs: none comes again until all have come.

#include "ops/common/random.h"
#include "ops/order/order.h"

namespace tfpicpac {
namespace {

using Fixed = unsigned __int128;  // a number of places, with 64 bits after the point

// Van der Corput's sequence: the epoch's bits, mirrored about the point. It spreads evenly from 0 to 1.
uint64_t ShiftOf(uint64_t epoch) {
  uint64_t shift = 0;
  for (int bit = 63; epoch; --bit, epoch >>= 1) shift |= (epoch & 1) << bit;
  return shift;
}

// Returns the sum of floor(edge + ShiftOf(e)) over all e below `epochs`. An aligned run of 2^k epochs has
// evenly spaced shifts, so by Hermite's identity its sum is floor(2^k * (edge + its first shift)).
uint64_t SumOfRoundings(Fixed edge, uint64_t epochs) {
  uint64_t sum = 0;
  while (epochs) {
    const int k = __builtin_ctzll(epochs);
    epochs -= uint64_t{1} << k;
    sum += (edge + ShiftOf(epochs)) << k >> 64;
  }
  return sum;
}

struct Side {
  bool left;
  int64_t rank;  // how many earlier places are on that side
};

// Of `count` places, a random `lefts` are on the left. Returns the side of one, in constant time: each short
// run of places gets its share of the lefts, and draws them without replacement.
Side SideOf(int64_t place, int64_t count, int64_t lefts, uint64_t key) {
  constexpr int64_t kRun = 32;
  const int64_t start = place / kRun * kRun, end = std::min(start + kRun, count);
  const int64_t phase = RandomGenerator(key).Below(count);
  const auto lefts_before = [&](int64_t at) { return int64_t((__int128{at} * lefts + phase) / count); };
  const int64_t lefts_at_end = lefts_before(end);
  RandomGenerator random(Derive(~key, start));
  for (int64_t at = start, seen = lefts_before(start);; ++at) {
    const bool left = random.Below(end - at) < lefts_at_end - seen;
    if (at == place) return {left, left ? seen : place - seen};
    seen += left;
  }
}

class Quotas : public Order {
 public:
  // Each of the spec's groups is [its size, its weight].
  Quotas(const Spec& spec, const Stream& stream) : stream_(stream) {
    std::vector<long double> sums{0};
    for (const Spec& group : spec["groups"].Items()) {
      starts_.push_back(starts_.back() + group[0].Integer(1, stream.size - starts_.back()));
      sums.push_back(sums.back() + std::max(group[1].Number(), 0.0));
    }
    if (starts_.back() != stream.size || !(sums.back() > 0)) {
      Fail(ErrorKind::kBadArgument, "the groups must hold all ", stream.size,
           " records, and have some weight");
    }
    for (const long double sum : sums) edges_.push_back(Fixed(sum / sums.back() * stream.size * 0x1p64L));
  }

  int64_t IndexAt(uint64_t key, const StreamPlace& place, OrderTable) const override {
    return Deal(key, place.in_stream, stream_.shuffle);
  }

  // They are the start of another stream, so they have the same shares.
  std::vector<int64_t> Candidates(uint64_t key, const StreamPlace& place, int64_t count,
                                  OrderTable) const override {
    const uint64_t other = Derive(Derive(key, kCandidates), place.in_stream);
    std::vector<int64_t> indices(count);
    for (int64_t i = 0; i < count; ++i) indices[i] = Deal(other, i, /*shuffle=*/true);
    return indices;
  }

 private:
  int64_t Deal(uint64_t key, int64_t place, bool shuffle) const {
    const int64_t epoch = place / stream_.size;
    const uint64_t first_shift = shuffle ? Derive(key, kRounding) : uint64_t{1} << 63;
    const Fixed shift = Fixed{first_shift} + ShiftOf(epoch);
    const auto places_between = [&](size_t low, size_t high) {
      return int64_t(((edges_[high] + shift) >> 64) - ((edges_[low] + shift) >> 64));
    };

    // Halves the range of groups until one is left, and keeps count of that range's earlier places in the
    // epoch.
    const uint64_t epoch_key = Derive(Derive(key, kShuffling), epoch);
    int64_t rank = place % stream_.size;
    size_t group = 0;
    for (size_t end = edges_.size() - 1; end - group > 1;) {
      const size_t middle = (group + end) / 2;
      const int64_t lefts = places_between(group, middle);
      const Side side = shuffle ? SideOf(rank, places_between(group, end), lefts, Derive(epoch_key, middle))
                                : Side{rank < lefts, rank < lefts ? rank : rank - lefts};
      (side.left ? end : group) = middle;
      rank = side.rank;
    }

    const int64_t dealt = rank + (SumOfRoundings(edges_[group + 1] + first_shift, epoch) -
                                  SumOfRoundings(edges_[group] + first_shift, epoch));
    const int64_t count = starts_[group + 1] - starts_[group];
    const uint64_t deck = Derive(Derive(Derive(key, kWithinGroup), group), dealt / count);
    return starts_[group] + (shuffle ? Permute(dealt % count, count, deck) : dealt % count);
  }

  Stream stream_;
  std::vector<int64_t> starts_{0};  // of each group in the pool, and then the pool's size
  std::vector<Fixed> edges_;        // of the quotas, from 0 to the pool's size
};

const OrderType kQuotas("Quotas", MakeOrder<Quotas>);

}  // namespace
}  // namespace tfpicpac
