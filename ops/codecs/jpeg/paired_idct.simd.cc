// The inverse DCT in libjpeg's accurate arithmetic, at full size and for oblong blocks.
#include <algorithm>
#include <cstring>

#include "ops/codecs/jpeg/idct.simd.h"

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::jpeg::HWY_NAMESPACE {
namespace {

// libjpeg's accurate transform (Loeffler, Ligtenberg and Moschytz's factorisation, in 13-bit fixed point)
// rounds only at the end of each pass, so a pass equals a product with an integer matrix. These are its first
// four rows; the others mirror them, with odd frequencies negated. Rounded cosines would differ by 1 in
// places.
constexpr int kBasis[4][8] = {{8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260},
                              {8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436},
                              {8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633},
                              {8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363}};

// What `frequency` adds to output `i` of `size`. A smaller transform's cosines are among those of the full
// one.
constexpr int Weight(int size, int i, int frequency) {
  if (frequency >= size) return 0;
  return i < 4 ? kBasis[i][frequency * 8 / size] : kBasis[7 - i][frequency] * (frequency % 2 ? -1 : 1);
}

// For each line, the sum of two frequencies' contributions to output kIndex. No sum of these can overflow: a
// row's weights add up to less than 2^16.
template <int kSize, int kIndex, int kFirst, int kSecond>
HWY_INLINE VI32 Weigh(VI16 pairs) {
  constexpr int16_t first = Weight(kSize, kIndex, kFirst), second = Weight(kSize, kIndex, kSecond);
  return WeighPairs(pairs, first, second);
}

// Output kIndex and its mirror image, given what the even frequencies add to both.
template <int kSize, int kIndex, int kShift>
HWY_INLINE void Butterfly(const VI16* in, VI32 even, VI32* out) {
  VI32 odd = Weigh<kSize, kIndex, 1, 3>(in[2]);
  if constexpr (kSize == 8) odd += Weigh<8, kIndex, 5, 7>(in[3]);
  out[kIndex] = ShiftRight<kShift>(even + odd);
  out[kSize - 1 - kIndex] = ShiftRight<kShift>(even - odd);
}

// Transforms a line in each 32-bit lane. `in` holds their frequencies in the pairs of Order::kPaired. The
// outputs past kSize are zero.
template <int kSize, int kShift, int kBias>
HWY_INLINE void PairedPass(const VI16* in, VI32 (&out)[8]) {
  for (int i = kSize; i < 8; ++i) out[i] = Zero(di32);
  const VI32 bias = Set(di32, kBias), base = Weigh<kSize, 0, 0, 4>(in[0]) + bias;
  if constexpr (kSize == 2) {
    Butterfly<2, 0, kShift>(in, base, out);
  } else {
    const VI32 outer = Weigh<kSize, 0, 2, 6>(in[1]);
    Butterfly<kSize, 0, kShift>(in, base + outer, out);
    Butterfly<kSize, kSize / 2 - 1, kShift>(in, base - outer, out);
  }
  if constexpr (kSize == 8) {
    const VI32 inner_base = Weigh<8, 1, 0, 4>(in[0]) + bias, inner = Weigh<8, 1, 2, 6>(in[1]);
    Butterfly<8, 1, kShift>(in, inner_base + inner, out);
    Butterfly<8, 2, kShift>(in, inner_base - inner, out);
  }
}

// Turns four rows from the first pass into their pairs of frequencies: 0 4 and 2 6 from the first four
// columns, and 1 3 and 5 7 from the others.
HWY_INLINE void PairUp(const VI32* rows, VI16 (&pairs)[2]) {
  pairs[0] = Pack(rows[0], rows[1]);
  pairs[1] = Pack(rows[2], rows[3]);
  Unzip(pairs[0], pairs[1]);
}

// The second pass, for four rows in each of the vectors' blocks.
template <int kWidth, int kRows>
HWY_INLINE void FinishRows(const VI16* in, uint8_t* out, ptrdiff_t stride) {
  VI32 columns[8];
  PairedPass<kWidth, kSecondShift, kSecondBias>(in, columns);
  const VU8 left = TransposeFours(Pack(columns));
  if constexpr (kWidth == 8) {
    const VU8 right = TransposeFours(Pack(columns + 4));
    const VU8 upper = Lower<int32_t>(left, right), lower = Upper<int32_t>(left, right);
    for (int b = 0; b < kRows / 4; ++b, out += 4 * stride) {
      StoreHalves(BlockOf(upper, b), out, out + stride);
      StoreHalves(BlockOf(lower, b), out + 2 * stride, out + 3 * stride);
    }
  } else {
    uint8_t rows[kLanes<uint8_t>];
    StoreU(left, du8, rows);
    for (int y = 0; y < kRows; ++y) std::memcpy(out + y * stride, rows + 4 * y, kWidth);
  }
}

// One block, whose eight lines fill one vector or two.
template <int kWidth, int kHeight>
HWY_INLINE void TransformPaired(int16_t* block, ptrdiff_t, const int16_t* quantizer, uint8_t* out,
                                ptrdiff_t stride) {
  constexpr int kParts = 2 / kBlocks;
  VI16 pairs[2][kParts][2];  // by the half of the rows, then the part of the columns
#pragma GCC unroll 2
  for (int part = 0; part < kParts; ++part) {
    VI16 in[4];
    for (int i = 0; i < 4; ++i) {
      const int slot = 16 * i + 8 * part;
      in[i] = LoadU(di16, block + slot) * LoadU(di16, quantizer + slot);
      StoreU(Zero(di16), di16, block + slot);
    }
    VI32 rows[8];
    PairedPass<kHeight, kFirstShift, kFirstBias>(in, rows);
    PairUp(rows, pairs[0][part]);
    PairUp(rows + 4, pairs[1][part]);
  }
  if constexpr (kBlocks == 2) {
    const VI16 *top = pairs[0][0], *bottom = pairs[1][0];
    const VI16 in[] = {ConcatLowerLower(di16, bottom[0], top[0]), ConcatLowerLower(di16, bottom[1], top[1]),
                       ConcatUpperUpper(di16, bottom[0], top[0]), ConcatUpperUpper(di16, bottom[1], top[1])};
    FinishRows<kWidth, kHeight>(in, out, stride);
  } else {
#pragma GCC unroll 2
    for (int half = 0; 4 * half < kHeight; ++half) {
      const VI16 in[] = {pairs[half][0][0], pairs[half][0][1], pairs[half][1][0], pairs[half][1][1]};
      FinishRows<kWidth, std::min(kHeight, 4)>(in, out + 4 * half * stride, stride);
    }
  }
}

template <int kWidth, int kHeight>
constexpr Idct::Function kPaired = ForEachBlock<kWidth, kHeight, 1, TransformPaired<kWidth, kHeight>>;

Idct::Function PairedIdct(int width, int height) {
  if (width == 8) return height == 8 ? kPaired<8, 8> : kPaired<8, 4>;
  if (width == 4) return height == 8 ? kPaired<4, 8> : kPaired<4, 2>;
  return kPaired<2, 4>;
}

}  // namespace
}  // namespace tfpicpac::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tfpicpac::jpeg {

Idct::Function PairedIdct(int width, int height) { return TFPICPAC_DISPATCH(PairedIdct)(width, height); }

}  // namespace tfpicpac::jpeg
#endif
