// The inverse DCT to 4 x 4 samples and fewer.
#include <algorithm>

#include "ops/codecs/jpeg/idct.simd.h"

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::jpeg::HWY_NAMESPACE {
namespace {

// The weights of the four-point transform, in the fixed point of paired_idct.simd.cc.
constexpr int16_t kOne = 8192, kCosine = 10703, kSine = 4433;

// The two-point transform only adds and subtracts, and two passes gain 8.
constexpr int kTinyShift = 3, kTinyBias = 4 + (128 << 3);

// `even` holds frequencies 0 and 2 of four lines, and `odd` 1 and 3. Gives the four outputs 0 and 1 in
// `even`, and 2 and 3 in `odd`.
template <int kShift, int kBias>
HWY_INLINE void FourPoints(VI16& even, VI16& odd) {
  const VI32 bias = Set(di32, kBias);
  const VI32 outer = WeighPairs(even, kOne, kOne) + bias, outer_odd = WeighPairs(odd, kCosine, kSine);
  const VI32 inner = WeighPairs(even, kOne, -kOne) + bias, inner_odd = WeighPairs(odd, kSine, -kCosine);
  even = Pack(ShiftRight<kShift>(outer + outer_odd), ShiftRight<kShift>(inner + inner_odd));
  odd = Pack(ShiftRight<kShift>(inner - inner_odd), ShiftRight<kShift>(outer - outer_odd));
}

HWY_INLINE void FourByFour(int16_t* block, ptrdiff_t to_second, const int16_t* quantizer, uint8_t* out,
                           ptrdiff_t stride) {
  VI16 even = Dequantize(block, to_second, quantizer, 0), odd = Dequantize(block, to_second, quantizer, 8);
  Clear(block, to_second, 16);
  FourPoints<kFirstShift, kFirstBias>(even, odd);
  Unzip(even, odd);
  FourPoints<kSecondShift, kSecondBias>(even, odd);
  uint8_t* const rows[] = {out, out + stride, out + 2 * stride, out + 3 * stride};
  StoreFourRows(TransposeFours(Pack(even, odd)), rows, 0, to_second ? 2 : 1);
}

HWY_INLINE VI16 RepeatPair(const int16_t* pair) { return BitCast(di16, Set(di32, Load<int32_t>(pair))); }

// Each 32-bit lane works out one sample.
HWY_INLINE void TwoByTwo(int16_t* block, ptrdiff_t to_second, const int16_t* quantizer, uint8_t* out,
                         ptrdiff_t stride) {
  static constexpr int16_t kSigns[2][8] = {{1, 1, 1, 1, 1, -1, 1, -1}, {1, 1, -1, -1, 1, -1, -1, 1}};
  PairSums sums;
  for (int u = 0; u < 2; ++u) {
    const int slot = Slot(Order::kByColumns, 0, u);
    const VI16 column = OddEvenBlocks(RepeatPair(block + to_second + slot), RepeatPair(block + slot));
    sums.Add(column * RepeatPair(quantizer + slot), LoadDup128(di16, kSigns[u]));
  }
  Clear(block, to_second, 16);
  const VI32 samples = ShiftRight<kTinyShift>(sums.Total() + Set(di32, kTinyBias));
  const VI16 words = Pack(samples, samples);
  const auto bytes = BitCast(Tag<uint64_t>(), Pack(words, words));
  if (to_second) {
    const uint64_t rows = GetLane(Lower<int16_t>(BlockOf(bytes, 0), BlockOf(bytes, 1)));
    Store<uint32_t>(out, rows);
    Store<uint32_t>(out + stride, rows >> 32);
  } else {
    Store<uint16_t>(out, GetLane(bytes));
    Store<uint16_t>(out + stride, GetLane(bytes) >> 16);
  }
}

// One or two samples are too few for a vector.
template <int kWidth, int kHeight>
HWY_INLINE void Tiny(int16_t* block, ptrdiff_t, const int16_t* quantizer, uint8_t* out, ptrdiff_t stride) {
  static_assert(kWidth * kHeight <= 2);
  constexpr int kSlope = Slot(Order::kByColumns, kHeight - 1, kWidth - 1);
  const int mean = static_cast<int16_t>(block[0] * quantizer[0]) + kTinyBias;
  const int slope = kSlope ? static_cast<int16_t>(block[kSlope] * quantizer[kSlope]) : 0;
  block[0] = block[kSlope] = 0;
  out[0] = std::clamp((mean + slope) >> kTinyShift, 0, 255);
  if (kSlope) out[kWidth == 2 ? 1 : stride] = std::clamp((mean - slope) >> kTinyShift, 0, 255);
}

Idct::Function FourByFourIdct() { return ForEachBlock<4, 4, kBlocks, FourByFour>; }

Idct::Function TinyIdct(int width, int height) {
  if (width == 1) return height == 1 ? ForEachBlock<1, 1, 1, Tiny<1, 1>> : ForEachBlock<1, 2, 1, Tiny<1, 2>>;
  return height == 1 ? ForEachBlock<2, 1, 1, Tiny<2, 1>> : ForEachBlock<2, 2, kBlocks, TwoByTwo>;
}

}  // namespace
}  // namespace tfpicpac::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tfpicpac::jpeg {

Idct::Function FourByFourIdct() { return TFPICPAC_DISPATCH(FourByFourIdct)(); }

Idct::Function TinyIdct(int width, int height) { return TFPICPAC_DISPATCH(TinyIdct)(width, height); }

}  // namespace tfpicpac::jpeg
#endif
