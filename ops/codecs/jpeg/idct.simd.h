// The loop over blocks that the inverse DCTs share.
#include "ops/codecs/jpeg/idct.h"
#include "ops/common/vectors.simd.h"

#if defined(TFPICPAC_IDCT_SIMD_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TFPICPAC_IDCT_SIMD_H
#undef TFPICPAC_IDCT_SIMD_H
#else
#define TFPICPAC_IDCT_SIMD_H
#endif

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::jpeg::HWY_NAMESPACE {

using namespace tfpicpac::HWY_NAMESPACE;

// Transforms and zeroes a block, and a second one `to_second` coefficients further on unless that is 0. Their
// samples lie side by side.
using BlockFunction = void(int16_t* block, ptrdiff_t to_second, const int16_t* quantizer, uint8_t* out,
                           ptrdiff_t stride);

// The same for that pair and another, `to_third` further on.
using PairsFunction = void(int16_t* block, ptrdiff_t to_second, ptrdiff_t to_third, const int16_t* quantizer,
                           uint8_t* out, ptrdiff_t stride);

// kAtOnce is 1, 2 or 4.
template <int kWidth, int kHeight, int kAtOnce, BlockFunction kTransform,
          PairsFunction* kTransformPairs = nullptr>
HWY_FLATTEN void ForEachBlock(const Idct::Layout& layout, int16_t* mcus, int count, uint8_t* out,
                              ptrdiff_t stride) {
  // A pair is the two blocks of one MCU, or the single blocks of two.
  const int across = layout.blocks_x, mcu_size = layout.mcu_blocks * kBlockSize, blocks = count * across;
  const int to_right = across == 2 ? kBlockSize : mcu_size, to_next = across == 2 ? mcu_size : 2 * mcu_size;
  if (to_right == 0) __builtin_unreachable();
  for (int y = 0; y < layout.blocks_y; ++y, out += kHeight * stride) {
    ptrdiff_t at = (layout.first_block + y * across) * kBlockSize;
    int x = 0;
    if constexpr (kAtOnce == 4) {
      for (; x + 3 < blocks; x += 4, at += 2 * to_next) {
        kTransformPairs(mcus + at, to_right, to_next, layout.quantizer, out + x * kWidth, stride);
      }
    }
    for (; kAtOnce >= 2 && x + 1 < blocks; x += 2, at += to_next) {
      kTransform(mcus + at, to_right, layout.quantizer, out + x * kWidth, stride);
    }
    for (; x < blocks; ++x) {
      kTransform(mcus + at, 0, layout.quantizer, out + x * kWidth, stride);
      at += x % 2 == 0 ? to_right : to_next - to_right;
    }
  }
}

// Eight coefficients from `slot` on, dequantised, of a block in each of the vector's blocks.
HWY_INLINE VI16 Dequantize(const int16_t* block, ptrdiff_t to_second, const int16_t* quantizer, int slot) {
  return LoadBlocks(di16, block + slot, to_second) * LoadDup128(di16, quantizer + slot);
}

// Zeroes the first `count` coefficients of those blocks.
HWY_INLINE void Clear(int16_t* block, ptrdiff_t to_second, int count) {
  for (int b = 0; b < kBlocks; ++b) {
#pragma GCC unroll 8
    for (int i = 0; i < count; i += kLanes<int16_t>) StoreU(Zero(di16), di16, block + b * to_second + i);
  }
}

}  // namespace tfpicpac::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
