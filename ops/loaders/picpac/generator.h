// PicPac's random numbers: Park and Miller's minimal standard generator, mapped to ranges as libstdc++ does.
// <random> is not used, since its distributions differ between C++ libraries and folds must not.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tfpicpac::picpac {

class Generator {
 public:
  static constexpr uint64_t kModulus = 2147483647;

  explicit Generator(uint64_t seed) : state_(std::max<uint64_t>(seed % kModulus, 1)) {}

  // As a seed, this gives a generator that goes on from here.
  uint64_t state() const { return state_; }

  // From 1 to kModulus - 1.
  int Next() { return static_cast<int>(state_ = state_ * 16807 % kModulus); }

  void Skip(int count) {
    while (count-- > 0) Next();
  }

  // Each of these takes one number.
  bool Coin() { return Next() % 2; }
  int Around(int reach) { return Next() % (2 * reach + 1) - reach; }
  float Uniform(float low, float high) {
    return std::min(static_cast<float>(Next() - 1) * 0x1p-31f, 1 - 0x1p-24f) * (high - low) + low;
  }

  template <typename T>
  void Shuffle(std::vector<T>& items) {
    const int64_t count = items.size();
    // While the range allows, one number places two items.
    const bool paired = count <= 46340;
    for (int64_t i = 1; i < count; ++i) {
      if (!paired || (i == 1 && count % 2 == 0)) {
        std::swap(items[i], items[Below(i + 1)]);
        continue;
      }
      const int64_t both = Below((i + 1) * (i + 2));
      std::swap(items[i], items[both / (i + 2)]);
      std::swap(items[i + 1], items[both % (i + 2)]);
      ++i;
    }
  }

 private:
  int64_t Below(int64_t count) {
    const int64_t share = (kModulus - 2) / count;
    for (;;) {
      if (const int64_t drawn = Next() - 1; drawn < count * share) return drawn / share;
    }
  }

  uint64_t state_;
};

}  // namespace tfpicpac::picpac
