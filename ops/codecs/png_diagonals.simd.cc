#include "ops/codecs/png_diagonals.h"

#include <algorithm>

#include "ops/common/vectors.simd.h"

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::HWY_NAMESPACE {
namespace {

// Transposes each block as 16 x 16 bytes.
HWY_INLINE void TransposeSixteen(VU8 (&vectors)[16]) {
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {
    VU8 mixed[16];
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      mixed[2 * i] = Lower<uint8_t>(vectors[i], vectors[i + 8]);
      mixed[2 * i + 1] = Upper<uint8_t>(vectors[i], vectors[i + 8]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i) vectors[i] = mixed[i];
  }
}

HWY_INLINE auto IsAtMostHalf(VU8 part, VU8 whole) { return Min(part, SaturatedSub(whole, part)) == part; }

// Paeth's predictor without leaving 8 bits. If the corner lies in the lowest third of the span between the
// other two, or below it, the higher of them wins; likewise the lower; in the middle third the corner does.
HWY_INLINE VU8 Paeth(VU8 left, VU8 up, VU8 corner) {
  const VU8 low = Min(left, up), high = Max(left, up);
  const VU8 past_low = SaturatedSub(corner, low), short_of_high = SaturatedSub(high, corner);
  return IfThenElse(IsAtMostHalf(short_of_high, past_low), low,
                    IfThenElse(IsAtMostHalf(past_low, short_of_high), high, corner));
}

// Each lane takes the byte of the one before, and the first takes `first`.
HWY_INLINE VU8 ShiftIn(VU8 v, uint8_t first) {
  const VU8 before = kBlocks == 1 ? Set(du8, first) : ConcatLowerLower(du8, v, Set(du8, first));
  return CombineShiftRightBytes<15>(du8, v, before);
}

// As many rows as a vector has lanes.
template <int kPixelSize>
void UnfilterLanes(const uint8_t* filters, uint8_t* lanes, size_t stride, size_t steps) {
  const VU8 kinds = LoadU(du8, filters), one = Set(du8, 1);
  const auto is_average = kinds == Set(du8, kFilterAverage);
  // With zero for the neighbours that they ignore, None, Sub and Up are Paeth too.
  const auto uses_corner = kinds == Set(du8, kFilterPaeth);
  const auto uses_left = Or(uses_corner, kinds == Set(du8, kFilterSub));
  const auto uses_up = Or(uses_corner, kinds == Set(du8, kFilterUp));
  const uint8_t* above = lanes - stride - kPixelSize;
  VU8 lefts[kPixelSize], corners[kPixelSize];  // of the last pixel's bytes, oldest first
  for (int k = 0; k < kPixelSize; ++k) lefts[k] = corners[k] = Zero(du8);

  for (size_t at = 0; at < steps; at += 16) {
    VU8 tile[16];
#pragma GCC unroll 16
    for (int r = 0; r < 16; ++r) tile[r] = LoadBlocks(du8, lanes + r * stride + at, 16 * stride);
    TransposeSixteen(tile);
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i) {
      const VU8 left = lefts[0], up = ShiftIn(left, above[at + i]);
      const VU8 average = AverageRound(left, up) - ((left ^ up) & one);
      const VU8 paeth = Paeth(IfThenElseZero(uses_left, left), IfThenElseZero(uses_up, up),
                              IfThenElseZero(uses_corner, corners[0]));
      tile[i] += IfThenElse(is_average, average, paeth);
#pragma GCC unroll 8
      for (int k = 1; k < kPixelSize; ++k) lefts[k - 1] = lefts[k], corners[k - 1] = corners[k];
      lefts[kPixelSize - 1] = tile[i];
      corners[kPixelSize - 1] = up;
    }
    TransposeSixteen(tile);
#pragma GCC unroll 16
    for (int r = 0; r < 16; ++r) StoreBlocks(tile[r], lanes + r * stride + at, 16 * stride);
  }
}

void UnfilterDiagonals(const uint8_t* filters, int count, size_t row_size, int pixel_size, uint8_t* lanes,
                       size_t stride) {
  constexpr decltype(&UnfilterLanes<1>) kByHalfSize[] = {UnfilterLanes<1>, UnfilterLanes<2>, UnfilterLanes<4>,
                                                         UnfilterLanes<6>, UnfilterLanes<8>};
  const auto unfilter = pixel_size == 3 ? UnfilterLanes<3> : kByHalfSize[pixel_size / 2];
  for (int top = 0; top < count; top += kLanes<uint8_t>) {
    const int rows = std::min(count - top, kLanes<uint8_t>);
    unfilter(filters + top, lanes + top * (stride + pixel_size), stride, row_size + (rows - 1) * pixel_size);
  }
}

}  // namespace
}  // namespace tfpicpac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tfpicpac {

void UnfilterDiagonals(const uint8_t* filters, int count, size_t row_size, int pixel_size, uint8_t* lanes,
                       size_t stride) {
  TFPICPAC_DISPATCH(UnfilterDiagonals)(filters, count, row_size, pixel_size, lanes, stride);
}

}  // namespace tfpicpac
#endif
