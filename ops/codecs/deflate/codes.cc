#include "ops/codecs/deflate/codes.h"

#include <algorithm>
#include <array>

namespace tfpicpac::deflate {
namespace {

// The lowest `count` bits, of up to 16, in reverse.
unsigned Reversed(unsigned bits, int count) {
  bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
  bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
  bits = (bits & 0x0F0F) << 4 | (bits >> 4 & 0x0F0F);
  return __builtin_bswap16(bits) >> (16 - count);
}

// Fills a table that the next `key_bits` bits index, and returns whether the lengths make a valid code.
// `place(symbol, code, bits)` enters a symbol, whose code has its first bit lowest, under one key that starts
// with it.
template <typename Entry, typename Place>
bool FillTable(const uint8_t* lengths, int count, Entry* table, int key_bits, Entry invalid, Place place) {
  std::array<int, kLongestCode + 1> counts{}, next{};
  for (int symbol = 0; symbol < count; ++symbol) ++counts[lengths[symbol]];
  int taken = 0;  // of the longest codes
  for (int bits = 1; bits <= kLongestCode; ++bits) {
    next[bits] = next[bits - 1] + counts[bits - 1];
    taken += counts[bits] << (kLongestCode - bits);
  }
  // As in zlib, only a code that is empty or has one symbol of one bit may leave others unused.
  if (taken != 1 << kLongestCode && (counts[1] > 1 || counts[0] + counts[1] < count)) return false;
  std::array<uint16_t, kMostLiterals> symbols;
  for (int symbol = 0; symbol < count; ++symbol) symbols[next[lengths[symbol]]++] = symbol;

  table[0] = invalid;
  for (int bits = 1, code = 0; bits <= kLongestCode; ++bits, code *= 2) {
    if (bits <= key_bits)
      std::copy_n(table, 1 << (bits - 1), table + (1 << (bits - 1)));  // for the shorter codes
    for (int i = next[bits - 1]; i < next[bits]; ++i) place(symbols[i], Reversed(code++, bits), bits);
  }
  return true;
}

Step LiteralOrLengthStep(int symbol, int bits) {
  if (symbol < kEndOfBlock) return MakeToken(symbol, bits);
  const size_t number = symbol - kEndOfBlock - 1;
  if (number >= kLengths.size()) return kStops | MakeToken(symbol == kEndOfBlock, bits);
  return kDistanceTable << 16 | kIsLength | MakeToken(number, bits + kLengths[number].extra_bits);
}

Step DistanceStep(size_t symbol, int bits) {
  if (symbol >= kDistances.size()) return kStops | MakeToken(0, bits);
  return MakeToken(symbol, bits + kDistances[symbol].extra_bits);
}

}  // namespace

bool Tables::Define(const uint8_t* lengths, int literal_count, int distance_count) {
  constexpr Step kInvalid = 2 * kKeys << 16;
  std::fill_n(steps + (kInvalid >> 16), kSubtableKeys, kStops | MakeToken(0, 1));
  Step last_subtable = kInvalid;
  const auto fill = [&](Step* table, const uint8_t* lengths, int count, auto step_for) {
    return FillTable(lengths, count, table, kKeyBits, kInvalid, [&](int symbol, unsigned code, int bits) {
      const Step step = step_for(symbol, bits);
      Step& entry = table[code % kKeys];
      if (bits <= kKeyBits && BitsIn(step) <= kMostStepBits && !(step & kStops)) {
        entry = step;
        return;
      }
      if (entry == kInvalid) entry = last_subtable += kSubtableKeys << 16;
      for (int key = code / kKeys; key < kSubtableKeys; key += 1 << std::max(bits - kKeyBits, 0)) {
        steps[(entry >> 16) + key] = step;
      }
    });
  };
  return fill(steps + kLiteralTable, lengths, literal_count, LiteralOrLengthStep) &&
         fill(steps + kDistanceTable, lengths + literal_count, distance_count, DistanceStep);
}

bool HeaderTable::Define(const uint8_t* lengths) {
  return FillTable(lengths, kSymbols, tokens, kKeyBits, Token{},
                   [this](int symbol, unsigned code, int bits) { tokens[code] = MakeToken(symbol, bits); });
}

}  // namespace tfpicpac::deflate
