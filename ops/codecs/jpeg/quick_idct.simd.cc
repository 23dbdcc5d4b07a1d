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
alignas(64) constexpr auto kFactors = [] {
  // 1, then the square root of 2 times cos(k pi / 16)
  constexpr double kOneWay[8] = {1, 1.387039845, 1.306562965, 1.175875602,
                                 1, 0.785694958, 0.541196100, 0.275899379};
  std::array<std::array<int16_t, 32>, 8> factors{};  // each column four times
  for (int u = 0; u < 8; ++u) {
    for (int v = 0; v < 32; ++v) factors[u][v] = Fraction(kOneWay[u] * kOneWay[v % 8] / 2);
  }
  return factors;
}();

template <typename V>
HWY_INLINE V Times(V values, int16_t fraction) {
  return MulFixedPoint15(values, Set(DFromV<V>(), fraction));
}

// From frequencies to samples, along every line at once.
template <typename V>
HWY_INLINE void QuickPass(V* v) {
  constexpr int16_t kRoot2Rest = Fraction(0.414213562);   // of 1.414...
  constexpr int16_t kCosineRest = Fraction(0.847759065);  // of 2 cos(pi / 8)
  constexpr int16_t kTwiceSine = Fraction(0.765366865);   // 2 sin(pi / 8)

  const V sum04 = v[0] + v[4], difference04 = v[0] - v[4], sum26 = v[2] + v[6];
  // 1.414 times their difference, less their sum
  const V turned26 = Times(v[2] - v[6], kRoot2Rest) - (v[6] + v[6]);
  const V even[] = {sum04 + sum26, difference04 + turned26, difference04 - turned26, sum04 - sum26};

  const V sum17 = v[1] + v[7], sum53 = v[5] + v[3], difference = sum17 - sum53;
  const V a = v[1] - v[7], b = v[5] - v[3];
  V odd[4];
  odd[0] = sum17 + sum53;
  odd[1] = a + Times(a, kCosineRest) - Times(b, kTwiceSine) - odd[0];
  odd[2] = difference + Times(difference, kRoot2Rest) - odd[1];
  odd[3] = b + Times(b, kCosineRest) + Times(a, kTwiceSine) - odd[2];

  for (int i = 0; i < 4; ++i) {
    v[i] = even[i] + odd[i];
    v[7 - i] = even[i] - odd[i];
  }
}

template <typename V>
HWY_INLINE void TransposeLines(V* lines) {
  V pairs[8], fours[8];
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

// From columns of dequantised coefficients to samples. Each block of the result holds two rows.
template <typename V, typename Rows>
HWY_INLINE void ToSamples(V (&lines)[8], Rows (&rows)[4]) {
  const DFromV<V> d;
#pragma GCC unroll 8
  for (int u = 0; u < 8; ++u) lines[u] = MulFixedPoint15(lines[u], LoadU(d, kFactors[u].data()));
  QuickPass(lines);
  TransposeLines(lines);
  lines[0] += Set(d, kQuickBias);
  QuickPass(lines);
#pragma GCC unroll 4
  for (int y = 0; y < 4; ++y) {
    rows[y] = Pack(ShiftRight<kFractionBits>(lines[2 * y]), ShiftRight<kFractionBits>(lines[2 * y + 1]));
  }
}

HWY_INLINE void TransformQuickly(int16_t* block, ptrdiff_t to_second, const int16_t* quantizer, uint8_t* out,
                                 ptrdiff_t stride) {
  VI16 lines[8];
  VU8 rows[4];
#pragma GCC unroll 8
  for (int u = 0; u < 8; ++u) lines[u] = Dequantize(block, to_second, quantizer, 8 * u);
  Clear(block, to_second, kBlockSize);
  ToSamples(lines, rows);
#pragma GCC unroll 4
  for (int y = 0; y < 4; ++y, out += 2 * stride) {
    const auto left = BlockOf(rows[y], 0), right = BlockOf(rows[y], 1);
    if (to_second) {
      StoreU(Lower<int64_t>(left, right), Full128<uint8_t>(), out);
      StoreU(Upper<int64_t>(left, right), Full128<uint8_t>(), out + stride);
    } else {
      StoreHalves(left, out, out + stride);
    }
  }
}

#if HWY_TARGET == HWY_AVX3
HWY_INLINE void TransformPairsQuickly(int16_t* block, ptrdiff_t to_second, ptrdiff_t to_third,
                                      const int16_t* quantizer, uint8_t* out, ptrdiff_t stride) {
  const Wide<int16_t> wide;
  const Wide<int64_t> eights;
  Vec<Wide<int16_t>> lines[8];
  Vec<Wide<uint8_t>> rows[4];
#pragma GCC unroll 8
  for (int u = 0; u < 8; ++u) {
    const int16_t* const column = block + 8 * u;
    lines[u] =
        Combine(wide, LoadBlocks(di16, column + to_third, to_second), LoadBlocks(di16, column, to_second)) *
        LoadDup128(wide, quantizer + 8 * u);
  }
  for (const ptrdiff_t at : {ptrdiff_t{0}, to_second, to_third, to_third + to_second}) {
    StoreU(Zero(wide), wide, block + at);
    StoreU(Zero(wide), wide, block + at + kBlockSize / 2);
  }
  ToSamples(lines, rows);
  static constexpr int64_t kByRows[8] = {0, 2, 4, 6, 1, 3, 5, 7};
#pragma GCC unroll 4
  for (int y = 0; y < 4; ++y, out += 2 * stride) {
    const auto two = BitCast(Wide<uint8_t>(),
                             TableLookupLanes(BitCast(eights, rows[y]), SetTableIndices(eights, kByRows)));
    StoreU(LowerHalf(du8, two), du8, out);
    StoreU(UpperHalf(du8, two), du8, out + stride);
  }
}

Idct::Function QuickIdct() { return ForEachBlock<8, 8, 4, TransformQuickly, TransformPairsQuickly>; }
#else
Idct::Function QuickIdct() { return ForEachBlock<8, 8, kBlocks, TransformQuickly>; }
#endif

}  // namespace
}  // namespace tfpicpac::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tfpicpac::jpeg {

Idct::Function QuickIdct() { return TFPICPAC_DISPATCH(QuickIdct)(); }

}  // namespace tfpicpac::jpeg
#endif
