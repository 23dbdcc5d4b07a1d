// From coefficients to samples: dequantisation and the inverse DCT, at full or reduced size.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/codecs/jpeg/block.h"
#include "ops/codecs/jpeg/header.h"
#include "ops/common/simd.h"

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

using BlockFunction = void(int16_t* block, const int16_t* quantizer, uint8_t* out, ptrdiff_t stride);

template <int kWidth, int kHeight, BlockFunction kTransform>
[[gnu::always_inline]] inline void ForEachBlock(const Idct::Layout& layout, int16_t* mcus, int count,
                                                uint8_t* out, ptrdiff_t stride) {
  // One flat loop for each row of blocks: blocks_x is 1 or 2.
  const int across = layout.blocks_x, to_next_mcu = (layout.mcu_blocks - across) * kBlockSize;
  for (int y = 0; y < layout.blocks_y; ++y, out += kHeight * stride) {
    ptrdiff_t at = (layout.first_block + y * across) * kBlockSize;
    for (int x = 0; x < count * across; ++x) {
      kTransform(mcus + at, layout.quantizer, out + x * kWidth, stride);
      at += kBlockSize + (~x & (across - 1) ? 0 : to_next_mcu);
    }
  }
}

#ifdef TFPICPAC_X86
// Two blocks whose samples lie side by side. `right` is `left` for an odd one out, and then has no samples.
using PairFunction = void(int16_t* left, int16_t* right, const int16_t* quantizer, uint8_t* out,
                          ptrdiff_t stride);

template <int kSide, PairFunction kTransform>
TFPICPAC_AVX2 __attribute__((flatten)) void ForEachPair(const Idct::Layout& layout, int16_t* mcus, int count,
                                                        uint8_t* out, ptrdiff_t stride) {
  // A pair is the two blocks of one MCU, or the single blocks of two.
  const int across = layout.blocks_x, mcu_size = layout.mcu_blocks * kBlockSize, blocks = count * across;
  const int to_right = across == 2 ? kBlockSize : mcu_size, to_next = across == 2 ? mcu_size : 2 * mcu_size;
  for (int y = 0; y < layout.blocks_y; ++y, out += kSide * stride) {
    ptrdiff_t at = (layout.first_block + y * across) * kBlockSize;
    for (int x = 0; x < blocks; x += 2, at += to_next) {
      kTransform(mcus + at, mcus + at + (x + 1 < blocks ? to_right : 0), layout.quantizer, out + kSide * x,
                 stride);
    }
  }
}
#endif

// The full-size transform in 16-bit arithmetic, for samples that are about to be resampled. It takes half the
// time of the exact one. Blocks are in Order::kByColumns.
Idct::Function QuickIdct();

// It wants its quantizer this many times too large.
constexpr int kQuickQuantizerScale = 8;

// This and the next are the reduced transforms that large photos mostly need, two blocks at a time. Blocks
// are in Order::kCorner.
Idct::Function FourByFourIdct();

// Each side is 1 or 2. Blocks are in Order::kByColumns.
Idct::Function TinyIdct(int width, int height);

}  // namespace tfpicpac::jpeg
