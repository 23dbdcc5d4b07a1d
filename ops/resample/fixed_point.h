// The two passes of resampling 8-bit values. Integer arithmetic makes all processors agree.
#pragma once

#include <cstdint>

#include "ops/common/pixels.h"
#include "ops/resample/taps.h"

namespace tfpicpac {

class VerticalPass {
 public:
  VerticalPass(const Taps& taps, Arena& arena) : taps_(taps), pairs_(taps.FixedPairs(arena)) {}

  // Output row `y`, from the `count` bytes at `from` in each input row. May write a vector past the end.
  void Run(const uint8_t* from, ptrdiff_t stride, int count, int y, uint8_t* to) const;

 private:
  Taps taps_;
  const int32_t* pairs_;
};

class HorizontalPass {
 public:
  // Rows are done several at once, to share the loading of weights.
  static constexpr int kRows = 4;

  struct Fetching {
    // When every four outputs start within 15 bytes of a base: those bases, and for each output the byte
    // shuffle that takes its two inputs from there.
    const int32_t *bases = nullptr, *shuffles = nullptr;
    // When every 16 also lie within 64 bytes: their base, and the words from there that make up each block.
    const int32_t *wide_bases = nullptr, *words = nullptr;
  };

  HorizontalPass(const Taps& taps, Arena& arena);

  // Reads up to a vector past each input's end, and writes each output up to the next multiple of 8.
  void Run(const uint8_t* const from[kRows], uint8_t* const to[kRows]) const;

 private:
  Taps taps_;
  const int32_t* pairs_;
  Fetching fetching_;
};

}  // namespace tfpicpac
