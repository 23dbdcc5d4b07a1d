// Huffman codes, and the lookup tables that decode a whole coefficient, code and value, in one step.
#pragma once

#include <cstdint>
#include <string>

#include "ops/common/bytes.h"

namespace tfpicpac::jpeg {

// A 64-bit window holds 56 bits after a refill, so three steps of this many need no check between them.
constexpr int kMaxStepBits = 18;

// The end of a block is a zero this many places on, which is past the last coefficient from anywhere.
constexpr int kEndOfBlockRun = 63;

// A skimming step must not run into the next block, so it may be taken only up to this zigzag position.
constexpr int kLastSkimPosition = 50;

// What to do with the bits at the top of the window.
struct alignas(4) Step {
  uint8_t unused_bits;  // 64 less the bits that it takes; 0 if the table does not know
  uint8_t run;          // of zeros before the coefficient
  // The coefficient is the bits taken, read as a number, plus this, modulo 2^16. The bias cancels the code
  // and extends the sign, which it can because the table's key includes the first bit of the value.
  uint16_t bias;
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

  // Fills 2^key_bits steps, indexed by the top of the window.
  void FillSteps(Step* steps, int key_bits) const;

  // The same for AC coefficients whose values nobody wants: a step passes over as many as its key shows.
  void FillSkimSteps(Step* steps, int key_bits) const;

 private:
  template <typename Visitor>
  void ForEachCode(int max_length, Visitor visit) const;
  void Skim(Step* steps, int key_bits, int bits_before, int places_before) const;
  int RunOf(int symbol) const;

  std::string definition_;
  bool is_dc_ = false;
  // By length less one: where its codes end, padded to 16 bits, and what turns a code into its symbol's
  // place.
  int32_t limits_[16] = {}, offsets_[16] = {};
};

}  // namespace tfpicpac::jpeg
