// Huffman codes, and the lookup tables that decode a whole coefficient, code and value, in one step.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "ops/common/bytes.h"

namespace tfpicpac::jpeg {

// A 64-bit window holds 56 bits after a refill, so three steps of this many need no check between them.
constexpr int kMaxStepBits = 18;

// The tables that a chunk uses must share the level 1 cache with its states and blocks.
constexpr int kDcKeyBits = 8, kAcKeyBits = 11, kEscapedKeyBits = 10;

// The end of a block is a zero this many places on, which is past the last coefficient from anywhere.
constexpr int kEndOfBlockRun = 63;

// AC codes too long for the key all start with the same 1s. A step with this run takes just those, and a
// second table the rest of the code: cheaper than a mispredicted branch to the slow way.
constexpr int kEscapeRun = 127;

// A skimming step must not run into the next block, so it may be taken only up to this zigzag position.
constexpr int kLastSkimPosition = 50;

// What to do with the bits at the top of the window, in one word so that it takes one load. It is 0 if the
// table does not know.
struct Step {
  uint32_t word;

  static Step Of(int bits, int run, int bias) {
    return {uint32_t(run) << 24 | (64 - bits) << 16 | (bias & 0xFFFF)};
  }

  unsigned run() const { return word >> 24; }  // of zeros before the coefficient
  // Modulo 64: 64 less the bits that it takes.
  unsigned unused_bits() const { return word >> 16 | word << 16; }
  // The coefficient is the bits taken, read as a number, plus this, modulo 2^16. The bias cancels the code
  // and extends the sign, which it can because the table's key includes the first bit of the value.
  unsigned bias() const { return word; }
};

// Steps, indexed by the top `key_bits` of the window. They are not aligned.
struct StepTable {
  char* steps;
  int key_bits;
};

class HuffmanCode {
 public:
  struct Symbol {
    int bits = 0;  // 0 if the window starts with no code
    int run = 0, value = 0;
  };

  // `definition` is a table of Header. Returns whether it is a valid code.
  bool Define(Bytes definition, bool is_dc);
  Bytes definition() const { return definition_; }  // empty unless valid

  // The way for any code, however long. The window must hold 31 bits.
  Symbol Decode(uint64_t window) const;

  // Calls `visit(code, length, symbol)` for each code of up to `max_length` bits.
  template <typename Visitor>
  void ForEachCode(int max_length, Visitor visit) const;

  // The length of the code that the window starts with, or 0 if it starts with none; and its symbol.
  std::pair<int, int> Find(uint64_t window) const;

  void FillSteps(StepTable table) const;
  void FillEscapedSteps(StepTable table) const;
  int escape_bits() const { return escape_bits_; }

  // For AC coefficients whose values nobody wants: a step passes over as many as its key shows.
  void FillSkimSteps(StepTable table) const;

 private:
  void FillCode(StepTable table, int code, int length, int symbol) const;
  void FillEscapes(StepTable table) const;
  void Skim(StepTable table, int bits_before, int places_before) const;
  int RunOf(int symbol) const;

  std::string definition_;
  bool is_dc_ = false;
  int escape_bits_ = 0;
  // By length less one: where its codes end, padded to 16 bits, and what turns a code into its symbol's
  // place.
  int32_t limits_[16] = {}, offsets_[16] = {};
};

// The code of a progressive scan, where a symbol with no value and a run below 15 is followed by `run` bits.
class SymbolTable {
 public:
  struct Entry {
    uint8_t bits;  // of the code and what follows it, or 0 for an invalid code
    uint8_t symbol;
  };

  bool Define(Bytes definition, bool is_dc);

  Entry Find(uint64_t window) const {
    const Entry found = entries_[window >> (64 - kKeyBits)];
    return __builtin_expect(found.bits != 0, 1) ? found : FindLong(window);
  }

 private:
  static constexpr int kKeyBits = 10;

  static Entry EntryFor(int length, int symbol);
  [[gnu::noinline, gnu::cold]] Entry FindLong(uint64_t window) const;

  HuffmanCode code_;
  Entry entries_[1 << kKeyBits];
};

}  // namespace tfpicpac::jpeg
