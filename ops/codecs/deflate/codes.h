// Deflate's Huffman codes, as tables that read a symbol and its extra bits in one step.
#pragma once

#include <cstdint>

#include "ops/codecs/deflate/tokens.h"

namespace tfpicpac::deflate {

constexpr int kEndOfBlock = 256, kMostLiterals = 288, kMostDistances = 32, kLongestCode = 15;

// A token in the lower half, and in the upper the place of the table for the next symbol. A step with no
// token leads to a subtable instead, which the bits after the key index. All rare symbols are there.
using Step = uint32_t;

// A window holds 57 bits, so three steps that need no subtable need no check between them: a length takes at
// most 16 bits, and comes between any two distances.
constexpr int kMostStepBits = 20;

constexpr int kKeyBits = 11, kKeys = 1 << kKeyBits, kSubtableKeys = 1 << (kLongestCode - kKeyBits);
constexpr int kLiteralTable = 0, kDistanceTable = kKeys;

// Marks the end of a block, whose value is 1, and invalid codes.
constexpr Token kStops = 0x40;

struct Tables {
  // Takes the number of bits in each symbol's code. Returns whether they make two valid codes.
  bool Define(const uint8_t* lengths, int literal_count, int distance_count);

  Step steps[2 * kKeys + (1 + kMostLiterals + kMostDistances) * kSubtableKeys];
};

// The code in which a block's header gives those lengths. Each token's value is its symbol, and no code has
// no bits.
struct HeaderTable {
  static constexpr int kSymbols = 19, kKeyBits = 7;

  bool Define(const uint8_t* lengths);

  Token tokens[1 << kKeyBits];
};

}  // namespace tfpicpac::deflate
