// From coefficients to samples: dequantisation and the inverse DCT, at full or reduced size.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/codecs/jpeg/block.h"
#include "ops/codecs/jpeg/header.h"

namespace tfpicpac::jpeg {

// The transform has two passes. Columns go first and keep two extra bits. The second pass also moves the
// samples from signed to 0-255.
constexpr int kFirstShift = 11, kFirstBias = 1 << 10;
constexpr int kSecondShift = 18, kSecondBias = (1 << 17) + (128 << 18);

// Turns one component's blocks into `width` x `height` samples each. At 8 x 8 they equal those of libjpeg's
// accurate integer method if `exact`, and are otherwise within a level or two.
//
// A reduced block is the smaller transform of the lowest frequencies alone. libjpeg averages the full block
// instead, which needs most of its coefficients and, since the others alias, resizes less faithfully.
class Idct {
 public:
  Idct() = default;
  // Each side is 1, 2, 4 or 8, and at most twice the other.
  Idct(const Header& header, const Component& component, int width, int height, bool exact);

  Kept kept() const { return kept_; }  // what the blocks must hold, with zeros elsewhere

  // Transforms the component's blocks in `count` MCUs that lie side by side, and zeroes them.
  void operator()(int16_t* mcus, int count, uint8_t* out, ptrdiff_t stride) const {
    function_(layout_, mcus, count, out, stride);
  }

  struct Layout {
    alignas(32) int16_t quantizer[kBlockSize] = {};
    int first_block, blocks_x, blocks_y, mcu_blocks;
  };
  using Function = void (*)(const Layout&, int16_t*, int, uint8_t*, ptrdiff_t);

 private:
  Layout layout_;
  Function function_;
  Kept kept_;
};

// The exact transform, and the oblongs of chroma that is subsampled one way only. Blocks are in
// Order::kPaired.
Idct::Function PairedIdct(int width, int height);

// The full-size transform in 16-bit arithmetic, for samples that are about to be resampled. It takes half the
// time of the exact one. Blocks are in Order::kByColumns.
Idct::Function QuickIdct();

// It wants its quantizer this many times too large.
constexpr int kQuickQuantizerScale = 8;

// This and the next are the reduced transforms that large photos mostly need. Blocks are in
// Order::kCorner.
Idct::Function FourByFourIdct();

// Each side is 1 or 2. Blocks are in Order::kByColumns.
Idct::Function TinyIdct(int width, int height);

}  // namespace tfpicpac::jpeg
