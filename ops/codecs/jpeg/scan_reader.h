// Reads one block after another from a scan of a progressive file.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "ops/codecs/jpeg/block.h"
#include "ops/codecs/jpeg/header.h"
#include "ops/codecs/jpeg/huffman.h"

namespace tfpicpac::jpeg {

// A block's coefficients are in zigzag order, and so are the bits of its `history`: one for each that is not
// 0. Refining needs only the history, so the values of unwanted blocks are not kept.
class ScanReader {
 public:
  // An MCU takes fewer bytes than this, so the end need be checked only between MCUs.
  static constexpr size_t kSlack = 512;

  explicit ScanReader(const Scan& scan)
      : first_(scan.first),
        last_(scan.last),
        low_bit_(scan.low_bit),
        band_((~uint64_t{0} << scan.first) & (~uint64_t{0} >> (63 - scan.last))) {}

  // Starts a scan, or what follows a restart marker. kSlack bytes past `end` must be readable.
  void Start(const uint8_t* bytes, const uint8_t* end) {
    next_ = bytes, end_ = end;
    window_ = count_ = empty_blocks_ = 0;
    std::fill_n(dc_, kMaxComponents, 0);
  }

  bool is_past_end() const { return (next_ - end_) * 8 > count_; }

  // These return false at an invalid code.

  bool ReadDc(const SymbolTable& table, int component, int16_t* block) {
    const SymbolTable::Entry found = Find(table);
    dc_[component] += Signed(Take(found.bits), found.symbol);
    block[0] = dc_[component] << low_bit_;
    return found.bits != 0;
  }

  void RefineDc(int16_t* block) {
    Refill();
    block[0] |= Take(1) << low_bit_;
  }

  bool ReadBand(const SymbolTable& table, uint64_t& history, int16_t* block) {
    if (empty_blocks_ > 0) return --empty_blocks_, true;
    uint64_t added = 0;
    for (int at = first_; at <= last_; ++at) {
      const auto [run, size, bits, ends_band, is_valid] = ReadAcSymbol(table);
      if (!is_valid) return false;
      if (ends_band) break;
      at += run;
      if (at > last_ || size + low_bit_ > 15) return false;
      block[at] = Signed(bits, size) << low_bit_;
      added |= uint64_t{size != 0} << at;
    }
    history |= added;
    return true;
  }

  // Runs count only the coefficients that are still 0. Each of the others that they pass has a bit of its
  // own, and those bits are collected, and applied together. `block` is changed rightly only if it
  // `is_wanted`.
  bool RefineBand(const SymbolTable& table, uint64_t& history, int16_t* block, bool is_wanted) {
    const uint64_t known = history & band_;
    const int known_count = __builtin_popcountll(known);
    uint64_t corrections = 0;
    int passed = 0;  // of the known coefficients
    if (empty_blocks_ > 0) {
      --empty_blocks_;
    } else {
      uint8_t zeros[kBlockSize + 8];
      const int zero_count = ListPlaces(~history & band_, zeros);
      for (int zero = 0, at = first_ - 1; at < last_; ++zero) {
        const auto [run, size, bits, ends_band, is_valid] = ReadAcSymbol(table);
        if (!is_valid) return false;
        if (ends_band) break;
        zero += run;
        if (zero >= zero_count || size > 1) return false;
        at = zeros[zero];
        const int before = at - first_ - zero;
        Collect(before - passed, corrections);
        passed = before;
        block[at] = Signed(bits, size) << low_bit_;
        history |= uint64_t(size) << at;
      }
    }
    Refill();
    Collect(known_count - passed, corrections);
    if (is_wanted && corrections) Correct(known, corrections << (64 - known_count), block);
    return true;
  }

 private:
  struct AcSymbol {
    int run, size;
    uint32_t bits;  // the lowest `size` are the value's
    bool ends_band, is_valid;
  };

  // A symbol that ends the band also says how many empty blocks follow.
  AcSymbol ReadAcSymbol(const SymbolTable& table) {
    const SymbolTable::Entry found = Find(table);
    const int run = found.symbol >> 4, size = found.symbol & 15;
    const uint32_t bits = Take(found.bits);
    if (size > 0 || run == 15) return {run, size, bits, /*ends_band=*/false, /*is_valid=*/true};
    empty_blocks_ = (1 << run) - 1 + Lowest(bits, run);
    return {run, size, bits, /*ends_band=*/true, /*is_valid=*/found.bits != 0};
  }

  // By a byte of flags: the places of those that are set, a byte each.
  static constexpr auto kPlaces = [] {
    std::array<uint64_t, 256> places{};
    for (int flags = 0; flags < 256; ++flags) {
      for (int i = 7; i >= 0; --i) {
        if (flags >> i & 1) places[flags] = places[flags] << 8 | i;
      }
    }
    return places;
  }();

  // By a byte of flags: for the nth that is set, the nth highest bit of a byte.
  static constexpr auto kRanks = [] {
    std::array<std::array<int16_t, 8>, 256> ranks{};
    for (int flags = 0; flags < 256; ++flags) {
      for (int i = 0, count = 0; i < 8; ++i) {
        if (flags >> i & 1) ranks[flags][i] = 0x80 >> count++;
      }
    }
    return ranks;
  }();

  static int ListPlaces(uint64_t flags, uint8_t* places) {
    int count = 0;
#pragma GCC unroll 8
    for (int at = 0; at < 64; at += 8, flags >>= 8) {
      Store<uint64_t>(places + count, kPlaces[flags & 255] + at * uint64_t{0x0101010101010101});
      count += __builtin_popcount(flags & 255);
    }
    return count;
  }

  // Moves each known coefficient away from 0 if its bit is set. The first has the highest bit.
  void Correct(uint64_t known, uint64_t corrections, int16_t* block) const {
    using Eight = int16_t __attribute__((vector_size(16)));
    const int16_t step = 1 << low_bit_;
#pragma GCC unroll 8
    for (int at = 0; at < kBlockSize; at += 8, known >>= 8) {
      const Eight values = Load<Eight>(block + at), is_negative = values < 0;
      const Eight moves =
          ((Load<Eight>(kRanks[known & 255].data()) & int16_t(corrections >> 56)) != 0) & step;
      Store<Eight>(block + at, values + ((moves ^ is_negative) - is_negative));
      corrections <<= __builtin_popcount(known & 255);
    }
  }

  static uint32_t Lowest(uint32_t bits, int count) { return bits & ((1u << count) - 1); }

  // A value whose first bit is 0 is negative.
  static uint32_t Signed(uint32_t bits, int size) {
    const uint32_t most = (1u << size) - 1, value = bits & most;
    return value - (most & -uint32_t{2 * value <= most});
  }

  // Leaves at least 56 bits in the window.
  void Refill() {
    window_ |= __builtin_bswap64(Load<uint64_t>(next_)) >> count_;
    next_ += (63 - count_) / 8;
    count_ |= 56;
  }

  uint64_t Take(int count) {
    const uint64_t bits = window_ >> 1 >> (63 - count);
    window_ <<= count;
    count_ -= count;
    return bits;
  }

  SymbolTable::Entry Find(const SymbolTable& table) {
    Refill();
    return table.Find(window_);
  }

  // Appends `count` bits. A code and a sign have left at least 39 in the window.
  void Collect(int count, uint64_t& bits) {
    if (__builtin_expect(count > 32, 0)) {
      bits = bits << 32 | Take(32);
      count -= 32;
      Refill();
    }
    bits = bits << count | Take(count);
  }

  const int first_, last_, low_bit_;
  const uint64_t band_;
  const uint8_t *next_, *end_;
  uint64_t window_;
  int count_;         // of the window's bits, from the highest
  int empty_blocks_;  // that follow, and have no new coefficients
  uint32_t dc_[kMaxComponents];
};

}  // namespace tfpicpac::jpeg
