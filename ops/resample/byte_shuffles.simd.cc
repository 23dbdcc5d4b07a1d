#include "ops/resample/byte_shuffles.h"

#include <algorithm>

#include "ops/common/vectors.simd.h"

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::HWY_NAMESPACE {
namespace {

// The last run overlaps the one before it.
template <int kRun>
HWY_INLINE void DeinterleaveRuns(const uint8_t* from, int count, bool mirror, uint8_t* to, size_t spacing) {
  alignas(16) static constexpr uint8_t kBackwards[16] = {15, 14, 13, 12, 11, 10, 9, 8,
                                                         7,  6,  5,  4,  3,  2,  1, 0};
  const FixedTag<uint8_t, kRun> d;
  for (int next = 0; next < count; next += kRun) {
    const int x = std::min(next, count - kRun);
    Vec<decltype(d)> channels[3];
    LoadInterleaved3(d, from + 3 * size_t(mirror ? count - kRun - x : x), channels[0], channels[1],
                     channels[2]);
    for (int c = 0; c < 3; ++c) {
      if (mirror) channels[c] = ReverseBlocks(d, TableLookupBytes(channels[c], LoadDup128(d, kBackwards)));
      StoreU(channels[c], d, to + c * spacing + x);
    }
  }
}

void DeinterleaveThree(const uint8_t* from, int count, bool mirror, uint8_t* to, size_t spacing) {
  if (count >= kLanes<uint8_t>) return DeinterleaveRuns<kLanes<uint8_t>>(from, count, mirror, to, spacing);
  DeinterleaveRuns<kShortestRun>(from, count, mirror, to, spacing);
}

// In tiles of 8 x 8, the last of which overlap those before them.
void TransposeBytes(const Pixels from, const Pixels to) {
  const Full128<uint8_t> block;
  static constexpr uint8_t kInTurns[16] = {0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15};
  for (int next_y = 0; next_y < to.height; next_y += 8) {
    for (int next_x = 0; next_x < to.width; next_x += 8) {
      const int top = std::min(next_y, to.height - 8), left = std::min(next_x, to.width - 8);
      Vec<decltype(block)> pairs[4];
      for (int k = 0; k < 4; ++k) {
        const auto rows = LoadHalves(from.Row(left + 2 * k) + top, from.Row(left + 2 * k + 1) + top);
        pairs[k] = TableLookupBytes(BitCast(block, rows), LoadU(block, kInTurns));
      }
      const Vec<decltype(block)> fours[2][2] = {
          {Lower<int16_t>(pairs[0], pairs[1]), Lower<int16_t>(pairs[2], pairs[3])},
          {Upper<int16_t>(pairs[0], pairs[1]), Upper<int16_t>(pairs[2], pairs[3])}};
      for (int k = 0; k < 2; ++k) {
        uint8_t* out = to.Row(top + 4 * k) + left;
        StoreHalves(Lower<int32_t>(fours[k][0], fours[k][1]), out, out + to.stride);
        StoreHalves(Upper<int32_t>(fours[k][0], fours[k][1]), out + 2 * to.stride, out + 3 * to.stride);
      }
    }
  }
}

}  // namespace
}  // namespace tfpicpac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tfpicpac {

void DeinterleaveThree(const uint8_t* from, int count, bool mirror, uint8_t* to, size_t spacing) {
  TFPICPAC_DISPATCH(DeinterleaveThree)(from, count, mirror, to, spacing);
}

void TransposeBytes(Pixels from, Pixels to) { TFPICPAC_DISPATCH(TransposeBytes)(from, to); }

}  // namespace tfpicpac
#endif
