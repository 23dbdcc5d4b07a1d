// Arai, Agui and Nakajima's factorisation, which needs few multiplications once each coefficient is scaled by
// a factor of its own. libjpeg's fast method folds those factors into the quantizer, and rounding the product
// costs it several levels at high quality. Here they are a multiplication apart.
//
// Samples have five bits after the point, so no value overflows unless a sample is hundreds of levels out of
// range. Then all targets wrap alike.
#include <array>

#include "ops/codecs/jpeg/idct.simd.h"

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::jpeg::HWY_NAMESPACE {
namespace {

constexpr int kFractionBits = 5;
constexpr int16_t kQuickBias = (128 << kFractionBits) + (1 << (kFractionBits - 1));  // to 0-255, and rounded

constexpr int16_t Fraction(double value) { return static_cast<int16_t>(value * 32768 + 0.5); }

// Half the factor of each coefficient. The transform gains 8, and the quantizer another 8.
alignas(32) constexpr auto kFactors = [] {
  // 1, then the square root of 2 times cos(k pi / 16)
  constexpr double kOneWay[8] = {1, 1.387039845, 1.306562965, 1.175875602,
                                 1, 0.785694958, 0.541196100, 0.275899379};
  std::array<std::array<int16_t, 16>, 8> factors{};  // each column twice
  for (int u = 0; u < 8; ++u) {
    for (int v = 0; v < 16; ++v) factors[u][v] = Fraction(kOneWay[u] * kOneWay[v % 8] / 2);
  }
  return factors;
}();

HWY_INLINE VI16 Times(VI16 values, int16_t fraction) { return MulFixedPoint15(values, Set(di16, fraction)); }

// From frequencies to samples, along every line at once.
HWY_INLINE void QuickPass(VI16* v) {
  constexpr int16_t kRoot2Rest = Fraction(0.414213562);   // of 1.414...
  constexpr int16_t kCosineRest = Fraction(0.847759065);  // of 2 cos(pi / 8)
  constexpr int16_t kTwiceSine = Fraction(0.765366865);   // 2 sin(pi / 8)

  const VI16 sum04 = v[0] + v[4], difference04 = v[0] - v[4], sum26 = v[2] + v[6];
  // 1.414 times their difference, less their sum
  const VI16 turned26 = Times(v[2] - v[6], kRoot2Rest) - (v[6] + v[6]);
  const VI16 even[] = {sum04 + sum26, difference04 + turned26, difference04 - turned26, sum04 - sum26};

  const VI16 sum17 = v[1] + v[7], sum53 = v[5] + v[3], difference = sum17 - sum53;
  const VI16 a = v[1] - v[7], b = v[5] - v[3];
  VI16 odd[4];
  odd[0] = sum17 + sum53;
  odd[1] = a + Times(a, kCosineRest) - Times(b, kTwiceSine) - odd[0];
  odd[2] = difference + Times(difference, kRoot2Rest) - odd[1];
  odd[3] = b + Times(b, kCosineRest) + Times(a, kTwiceSine) - odd[2];

  for (int i = 0; i < 4; ++i) {
    v[i] = even[i] + odd[i];
    v[7 - i] = even[i] - odd[i];
  }
}

HWY_INLINE void TransposeLines(VI16* lines) {
  VI16 pairs[8], fours[8];
  for (int i = 0; i < 8; i += 2) {
    pairs[i] = Lower<int16_t>(lines[i], lines[i + 1]);
    pairs[i + 1] = Upper<int16_t>(lines[i], lines[i + 1]);
  }
  for (int i = 0; i < 4; ++i) {
    const int first = i / 2 * 4 + i % 2;
    fours[2 * i] = Lower<int32_t>(pairs[first], pairs[first + 2]);
    fours[2 * i + 1] = Upper<int32_t>(pairs[first], pairs[first + 2]);
  }
  for (int i = 0; i < 4; ++i) {
    lines[2 * i] = Lower<int64_t>(fours[i], fours[i + 4]);
    lines[2 * i + 1] = Upper<int64_t>(fours[i], fours[i + 4]);
  }
}

HWY_INLINE void TransformQuickly(int16_t* block, ptrdiff_t to_second, const int16_t* quantizer, uint8_t* out,
                                 ptrdiff_t stride) {
  VI16 lines[8];
#pragma GCC unroll 8
  for (int u = 0; u < 8; ++u) {
    lines[u] =
        MulFixedPoint15(Dequantize(block, to_second, quantizer, 8 * u), LoadU(di16, kFactors[u].data()));
  }
  Clear(block, to_second, kBlockSize);
  QuickPass(lines);
  TransposeLines(lines);
  lines[0] += Set(di16, kQuickBias);
  QuickPass(lines);
#pragma GCC unroll 4
  for (int y = 0; y < 8; y += 2, out += 2 * stride) {
    const VU8 rows = Pack(ShiftRight<kFractionBits>(lines[y]), ShiftRight<kFractionBits>(lines[y + 1]));
    const auto left = BlockOf(rows, 0), right = BlockOf(rows, 1);
    if (to_second) {
      StoreU(Lower<int64_t>(left, right), Full128<uint8_t>(), out);
      StoreU(Upper<int64_t>(left, right), Full128<uint8_t>(), out + stride);
    } else {
      StoreHalves(left, out, out + stride);
    }
  }
}

Idct::Function QuickIdct() { return ForEachBlock<8, 8, kBlocks, TransformQuickly>; }

}  // namespace
}  // namespace tfpicpac::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tfpicpac::jpeg {

Idct::Function QuickIdct() { return TFPICPAC_DISPATCH(QuickIdct)(); }

}  // namespace tfpicpac::jpeg
#endif
