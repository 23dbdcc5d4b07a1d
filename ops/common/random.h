// Randomness as a pure function of keys and counters, so that it needs no state and no particular thread.
#pragma once

#include <cstdint>

namespace tfpicpac {

// SplitMix64's finaliser (Steele, Lea and Flood, 2014): a bijection in which every bit affects every other.
constexpr uint64_t Scramble(uint64_t x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

// A key made from another. Hashing, unlike adding, keeps (seed 1, epoch 0) apart from (seed 0, epoch 1).
constexpr uint64_t Derive(uint64_t key, uint64_t part) {
  return Scramble(Scramble(key + 0x9E3779B97F4A7C15) + part * 0x9E3779B97F4A7C15);
}

struct Range {
  double low = 0, high = 0;
};

// The random numbers of one sample.
class RandomGenerator {
 public:
  explicit RandomGenerator(uint64_t key) : key_(key) {}

  uint64_t Bits() { return Derive(key_, count_++); }
  // In [0, 1).
  double Uniform() { return static_cast<double>(Bits() >> 11) * 0x1p-53; }
  double Uniform(Range range) { return range.low + (range.high - range.low) * Uniform(); }
  // In [0, count).
  int64_t Below(int64_t count) { return static_cast<int64_t>(Uniform() * static_cast<double>(count)); }
  bool Chance(double probability) { return Uniform() < probability; }

 private:
  uint64_t key_, count_ = 0;
};

// The `index`-th item of a shuffle of 0 ... count - 1, in constant memory. A Feistel network permutes the
// smallest power of two that holds `count`, and is applied again until the result is in range (Black and
// Rogaway, 2002).
inline int64_t Permute(int64_t index, int64_t count, uint64_t key) {
  int bits = 6;  // with narrower halves, some orders of a few items are far likelier than others
  while (bits < 63 && int64_t{1} << bits < count) ++bits;
  const int low_bits = bits / 2;
  const uint64_t low_mask = (uint64_t{1} << low_bits) - 1, high_mask = (uint64_t{1} << (bits - low_bits)) - 1;
  uint64_t x = index;
  do {
    uint64_t low = x & low_mask, high = x >> low_bits;
    for (uint64_t round = 0; round < 8; round += 2) {
      low = (low + Derive(key + round, high)) & low_mask;
      high = (high + Derive(key + round + 1, low)) & high_mask;
    }
    x = high << low_bits | low;
  } while (x >= static_cast<uint64_t>(count));
  return static_cast<int64_t>(x);
}

}  // namespace tfpicpac
