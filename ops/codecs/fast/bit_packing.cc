#include "ops/codecs/fast/bit_packing.h"

#include <algorithm>

#include "ops/common/simd.h"

namespace tfpicpac::fast {
namespace {

constexpr size_t kGroup = 8;
constexpr size_t kPair = 2 * kGroup;  // the values whose bit counts share a byte

// Swaps bit i of byte k with bit k of byte i.
inline uint64_t TransposeBits(uint64_t word) {
  const auto swap = [&word](uint64_t mask, int distance) {
    const uint64_t differing = (word ^ (word >> distance)) & mask;
    word ^= differing ^ (differing << distance);
  };
  swap(0x00AA00AA00AA00AA, 7);
  swap(0x0000CCCC0000CCCC, 14);
  swap(0x00000000F0F0F0F0, 28);
  return word;
}

// Returns how many bytes the groups take, or SIZE_MAX if one claims more than 8.
size_t SumOfBitCounts(Bytes counts) {
  size_t total = 0;
  Vectorized([counts, &total] {
    uint32_t sum = 0;  // a tile is too small to overflow it
    uint8_t largest = 0;
    for (const uint8_t pair : counts) {
      const uint8_t first = pair & 15, second = pair >> 4;
      sum += static_cast<uint8_t>(first + second);
      largest = std::max(largest, std::max(first, second));
    }
    total = largest > 8 ? SIZE_MAX : sum;
  });
  return total;
}

// Gives each group a word of its own. It reads a whole word at each group's start.
void SpreadGroups(const uint8_t* counts, size_t pairs, const uint8_t*& from, uint8_t* to) {
  static constexpr uint64_t kLowBytes[] = {
      0, 0xFF, 0xFFFF, 0xFFFFFF, 0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFFFF, UINT64_MAX};
  const uint8_t* next = from;
#pragma GCC unroll 4
  for (size_t i = 0; i < pairs; ++i) {
    const size_t first = counts[i] & 15, second = counts[i] >> 4;
    Store(to + i * kPair, Load<uint64_t>(next) & kLowBytes[first]);
    Store(to + i * kPair + kGroup, Load<uint64_t>(next + first) & kLowBytes[second]);
    next += first + second;
  }
  from = next;
}

}  // namespace

void AppendPacked(const uint8_t* values, size_t count, std::string& packed) {
  const size_t start = packed.size(), pairs = (count + kPair - 1) / kPair;
  packed.resize(start + pairs + pairs * kPair);
  char* const counts = packed.data() + start;
  char* to = counts + pairs;
  for (size_t group = 0; group * kGroup < count; ++group) {
    uint64_t word = 0;
    std::memcpy(&word, values + group * kGroup, std::min(kGroup, count - group * kGroup));
    word = TransposeBits(word);
    const int bits = word ? 8 - __builtin_clzll(word) / 8 : 0;
    counts[group / 2] |= bits << (group % 2 * 4);
    Store(to, word);
    to += bits;
  }
  packed.resize(to - packed.data());
}

bool Unpack(Bytes packed, size_t count, size_t wanted, uint8_t* values) {
  const size_t pairs = (count + kPair - 1) / kPair, wanted_pairs = (wanted + kPair - 1) / kPair;
  if (packed.size() < pairs || SumOfBitCounts(packed.substr(0, pairs)) != packed.size() - pairs) return false;
  const uint8_t* const counts = Data(packed);

  // The last groups are read from a copy, since a word that starts at one of them would pass the end.
  size_t in_place = pairs;
  for (size_t after = 0; in_place > 0 && after < kGroup; --in_place) {
    after += (counts[in_place - 1] & 15) + (counts[in_place - 1] >> 4);
  }
  const uint8_t* from = counts + pairs;
  SpreadGroups(counts, std::min(in_place, wanted_pairs), from, values);
  if (in_place < wanted_pairs) {
    uint8_t end[kPair + 2 * kGroup] = {};
    std::copy(from, counts + packed.size(), end);
    from = end;
    SpreadGroups(counts + in_place, wanted_pairs - in_place, from, values + in_place * kPair);
  }

  Vectorized([values, groups = 2 * wanted_pairs] {
    for (size_t i = 0; i < groups; ++i) {
      Store(values + i * kGroup, TransposeBits(Load<uint64_t>(values + i * kGroup)));
    }
  });
  return true;
}

}  // namespace tfpicpac::fast
