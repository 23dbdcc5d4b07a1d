// Symbols that have been read, and their expansion into bytes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tfpicpac::deflate {

// The upper byte is a literal, or the number of a length or distance. The lowest six bits say how many bits
// of the stream it took. A distance is known by the length before it.
using Token = uint16_t;
constexpr Token kIsLength = 0x80;

constexpr Token MakeToken(int value, int bits) { return value << 8 | bits; }
constexpr int ValueIn(Token token) { return token >> 8; }
constexpr int BitsIn(Token token) { return token & 63; }

// The values that a length's or distance's symbol stands for.
struct Range {
  uint16_t first, extra_bits;
};

// Ranges follow each other from `first`, and double in size after each `group` but the first.
template <size_t kCount>
constexpr std::array<Range, kCount> MakeRanges(uint16_t first, size_t group) {
  std::array<Range, kCount> ranges{};
  for (size_t i = 0; i < kCount; first += 1 << ranges[i++].extra_bits) {
    ranges[i] = {first, uint16_t(i < group ? 0 : i / group - 1)};
  }
  return ranges;
}

inline constexpr std::array<Range, 30> kDistances = MakeRanges<30>(1, 2);
inline constexpr std::array<Range, 29> kLengths = [] {
  auto ranges = MakeRanges<29>(3, 4);
  ranges.back() = {258, 0};
  return ranges;
}();

constexpr int kMostTokens = 3072;

// Up to kMostTokens, with whole matches. Up to 32 past the last are read.
struct Tokens {
  const Token* tokens;
  const uint32_t* windows;  // the stream's bits from the start of each
  int count;
};

// Where the bytes go. `next` passes `end` if there are more than fit.
struct Output {
  uint8_t *begin, *next, *end;

  bool overflowed() const { return next > end; }
};

// Returns false if a match starts before the output does.
bool Expand(Tokens tokens, Output& output);

}  // namespace tfpicpac::deflate
