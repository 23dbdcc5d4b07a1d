#include "ops/codecs/deflate/tokens.h"

#include <algorithm>
#include <cstring>

#include "ops/common/vectors.simd.h"

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::deflate::HWY_NAMESPACE {
namespace {

using namespace tfpicpac::HWY_NAMESPACE;

constexpr int kBlock = 16, kShortRun = 32;

// By distance: the shuffle that repeats the bytes from there through a block.
alignas(kBlock) constexpr auto kRepeats = [] {
  std::array<std::array<uint8_t, kBlock>, kBlock + 1> orders{};
  for (int distance = 1; distance <= kBlock; ++distance) {
    for (int i = 0; i < kBlock; ++i) orders[distance][i] = i % distance;
  }
  return orders;
}();

// By a byte of flags: the places of those that are set.
alignas(kBlock) constexpr auto kPlaces = [] {
  std::array<std::array<uint16_t, 8>, 256> places{};
  for (int flags = 0; flags < 256; ++flags) {
    for (int i = 0, count = 0; i < 8; ++i) {
      if (flags >> i & 1) places[flags][count++] = i;
    }
  }
  return places;
}();

// Writes each token's upper byte, and the places of the lengths. Returns how many lengths there are.
HWY_INLINE int Split(Tokens from, uint8_t* literals, uint16_t* matches) {
  const Full128<uint16_t> words;
  const uint8_t* const bytes = reinterpret_cast<const uint8_t*>(from.tokens);
  size_t count = 0;
  for (int i = 0; i < from.count; i += kLanes<uint8_t>) {
    VU8 lower, upper;
    LoadInterleaved2(du8, bytes + 2 * i, lower, upper);
    StoreU(upper, du8, literals + i);
    uint64_t flags = BitsOf(di8, BitCast(di8, lower) < Zero(di8));
    flags &= (uint64_t{1} << std::min(from.count - i, kLanes<uint8_t>)) - 1;
    for (int k = 0; k < kLanes<uint8_t>; k += 8, flags >>= 8) {
      StoreU(LoadU(words, kPlaces[flags & 255].data()) + Set(words, i + k), words, matches + count);
      count += hwy::PopCount(flags & 255);
    }
  }
  return count;
}

HWY_INLINE size_t Amount(const Range* ranges, Token token, uint32_t window) {
  const Range range = ranges[ValueIn(token)];
  return range.first + ((window & ((1u << token % 32) - 1)) >> (token - range.extra_bits) % 32);
}

HWY_INLINE void CopyMatch(size_t distance, size_t length, uint8_t* to) {
  const Full128<uint8_t> block;
  const auto order = LoadU(block, kRepeats[std::min<size_t>(distance, kBlock)].data());
  const auto first = TableLookupBytes(LoadU(block, to - distance), order);
  StoreU(first, block, to);
  if (HWY_LIKELY(length <= kBlock)) return;
  if (distance >= kBlock) {
    for (size_t at = kBlock; at < length; at += kBlock)
      StoreU(LoadU(block, to + at - distance), block, to + at);
    return;
  }
  const size_t period = kBlock - uint8_t{kBlock} % uint8_t(distance);
  for (size_t at = period; at < length; at += period) StoreU(first, block, to + at);
}

bool ExpandTokens(Tokens from, Output& output) {
  uint8_t literals[kMostTokens + 2 * kShortRun];
  uint16_t matches[kMostTokens / 2 + 16];
  const int match_count = Split(from, literals, matches);
  const uint8_t *const begin = output.begin, *const end = output.end;
  uint8_t* to = output.next;
  size_t next = 0;  // token
  const auto copy_long_run = [&](size_t count) {
    std::memcpy(to, literals + next, count = std::min<size_t>(count, end + 1 - to));
    return count;
  };
  for (int m = 0; m < match_count && to <= end; ++m) {
    const size_t at = matches[m], run = at - next;
    std::memcpy(to, literals + next, kShortRun);
    to += HWY_LIKELY(run <= kShortRun) ? run : copy_long_run(run);
    next = at + 2;
    const size_t length = Amount(kLengths.data(), from.tokens[at], from.windows[at]);
    const size_t distance = Amount(kDistances.data(), from.tokens[at + 1], from.windows[at + 1]);
    if (HWY_UNLIKELY(distance > size_t(to - begin))) {
      if (to <= end) return false;
      break;
    }
    CopyMatch(distance, length, to);
    to += length;
  }
  if (to <= end) to += copy_long_run(from.count - next);
  output.next = to;
  return true;
}

}  // namespace
}  // namespace tfpicpac::deflate::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tfpicpac::deflate {

bool Expand(Tokens tokens, Output& output) { return TFPICPAC_DISPATCH(ExpandTokens)(tokens, output); }

}  // namespace tfpicpac::deflate
#endif
