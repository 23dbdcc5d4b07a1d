#include "ops/resample/fixed_point.h"

#include <algorithm>

#include "ops/common/vectors.simd.h"

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::HWY_NAMESPACE {
namespace {

constexpr int kRows = HorizontalPass::kRows;

HWY_INLINE VI16 LoadWeights(const int32_t* pairs) { return BitCast(di16, LoadU(di32, pairs)); }

// In each block: four bytes from each sum, in order.
HWY_INLINE VU8 Narrow(const PairSums (&sums)[4]) {
  VI32 whole[4];
  for (int k = 0; k < 4; ++k) {
    whole[k] = ShiftRight<Taps::kBits>(sums[k].Total() + Set(di32, 1 << (Taps::kBits - 1)));
  }
  return Pack(whole);
}

// kTaps is 0 when the count is known only at run time.
template <int kTaps>
void BlendRows(const uint8_t* from, ptrdiff_t stride, int count, int taps, const int32_t* pairs,
               size_t pair_stride, uint8_t* __restrict to) {
  if (kTaps) taps = kTaps;
  for (int x = 0; x < count; x += kLanes<uint8_t>) {
    PairSums sums[4];
    for (int t = 0; t < taps; t += 2) {
      const VI16 weights = BitCast(di16, Set(di32, pairs[t / 2 * pair_stride]));
      const VU8 a = LoadU(du8, from + t * stride + x);
      const VU8 b = t + 1 < taps ? LoadU(du8, from + (t + 1) * stride + x) : Zero(du8);
      const VU8 lower = Lower<uint8_t>(a, b), upper = Upper<uint8_t>(a, b);
      sums[0].Add(WidenLower(lower), weights);
      sums[1].Add(WidenUpper(lower), weights);
      sums[2].Add(WidenLower(upper), weights);
      sums[3].Add(WidenUpper(upper), weights);
    }
    StoreU(Narrow(sums), du8, to + x);
  }
}

void RunVertical(const Taps& taps, const int32_t* pairs, const uint8_t* from, ptrdiff_t stride, int count,
                 uint8_t* to) {
  static constexpr decltype(&BlendRows<0>) kByTaps[] = {BlendRows<0>, BlendRows<1>, BlendRows<2>,
                                                        BlendRows<3>, BlendRows<4>};
  kByTaps[taps.taps <= 4 ? taps.taps : 0](from, stride, count, taps.taps, pairs, taps.stride, to);
}

// One 16-byte load and a shuffle fetch two taps of four outputs; the next two taps lie two bytes further on.
template <int kPairs>
void BlendShuffled(const Taps& taps, const int32_t* pairs, const int32_t* bases, const uint32_t* shuffles,
                   const uint8_t* const* inputs, uint8_t* const* outputs) {
  const uint8_t* const from[kRows] = {inputs[0], inputs[1], inputs[2], inputs[3]};
  uint8_t* const to[kRows] = {outputs[0], outputs[1], outputs[2], outputs[3]};
  const int pair_count = kPairs ? kPairs : (taps.taps + 1) / 2, stride = taps.stride;
  for (int x = 0; x < stride; x += kLanes<int32_t>) {
    const VU8 shuffle = BitCast(du8, LoadU(Tag<uint32_t>(), shuffles + x));
    const ptrdiff_t first = bases[x / 4], last = bases[x / 4 + kBlocks - 1];
    PairSums sums[kRows];
    for (int p = 0; p < pair_count; ++p) {
      const VI16 weights = LoadWeights(pairs + size_t(p) * stride + x);
      for (int r = 0; r < kRows; ++r) {
        const VU8 bytes = LoadBlocks(du8, from[r] + first + 2 * p, last - first);
        sums[r].Add(BitCast(di16, TableLookupBytesOr0(bytes, shuffle)), weights);
      }
    }
    StoreFourRows(Narrow(sums), to, x);
  }
}

// The four bytes at each offset.
HWY_INLINE VI32 GatherFours(const uint8_t* base, const int32_t* offsets) {
  const Full128<int32_t> block;
  Vec<decltype(block)> blocks[kBlocks];
  for (int b = 0; b < kBlocks; ++b, offsets += 4) {
    blocks[b] = Set(block, Load<int32_t>(base + offsets[0]));
#pragma GCC unroll 3
    for (int i = 1; i < 4; ++i) blocks[b] = InsertLane(blocks[b], i, Load<int32_t>(base + offsets[i]));
  }
  return JoinBlocks(di32, blocks[0], blocks[kBlocks - 1]);
}

// For shrinking by more than about four, where neighbouring outputs lie too far apart for one load.
void BlendGathered(const Taps& taps, const int32_t* pairs, const uint8_t* const* from, uint8_t* const* to) {
  static constexpr uint8_t kFirstTwo[16] = {0, kNoByte, 1, kNoByte, 4,  kNoByte, 5,  kNoByte,
                                            8, kNoByte, 9, kNoByte, 12, kNoByte, 13, kNoByte};
  static constexpr uint8_t kLastTwo[16] = {2,  kNoByte, 3,  kNoByte, 6,  kNoByte, 7,  kNoByte,
                                           10, kNoByte, 11, kNoByte, 14, kNoByte, 15, kNoByte};
  const int pair_count = (taps.taps + 1) / 2;
  for (int x = 0; x < taps.stride; x += kLanes<int32_t>) {
    PairSums sums[kRows];
    for (int p = 0; p < pair_count; p += 2) {
      const int32_t* weights = pairs + size_t(p) * taps.stride + x;
      const VI16 next = p + 1 < pair_count ? LoadWeights(weights + taps.stride) : Zero(di16);
      for (int r = 0; r < kRows; ++r) {
        const VI16 bytes = BitCast(di16, GatherFours(from[r] + 2 * p, taps.start + x));
        sums[r].Add(PickBytes(bytes, kFirstTwo), LoadWeights(weights));
        sums[r].Add(PickBytes(bytes, kLastTwo), next);
      }
    }
    StoreFourRows(Narrow(sums), to, x);
  }
}

void RunHorizontal(const Taps& taps, const int32_t* pairs, const int32_t* bases, const uint32_t* shuffles,
                   const uint8_t* const* from, uint8_t* const* to) {
  if (!shuffles) return BlendGathered(taps, pairs, from, to);
  const auto blend = taps.taps <= 2 ? BlendShuffled<1> : taps.taps <= 4 ? BlendShuffled<2> : BlendShuffled<0>;
  blend(taps, pairs, bases, shuffles, from, to);
}

}  // namespace
}  // namespace tfpicpac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tfpicpac {

void VerticalPass::Run(const uint8_t* from, ptrdiff_t stride, int count, int y, uint8_t* to) const {
  TFPICPAC_DISPATCH(RunVertical)(taps_, pairs_ + y, from + taps_.start[y] * stride, stride, count, to);
}

HorizontalPass::HorizontalPass(const Taps& taps, Arena& arena) : taps_(taps), pairs_(taps.FixedPairs(arena)) {
  int32_t* bases = arena.Allocate<int32_t>(taps.stride / 4);
  uint32_t* shuffles = arena.Allocate<uint32_t>(taps.stride);
  for (int x = 0; x < taps.stride; x += 4) {
    const auto [base, last] = std::minmax(taps.start[x], taps.start[x + 3]);
    if (last - base > 14) return;
    bases[x / 4] = base;
    for (int i = x; i < x + 4; ++i) shuffles[i] = 0x80018000u + 0x00010001u * (taps.start[i] - base);
  }
  bases_ = bases;
  shuffles_ = shuffles;
}

void HorizontalPass::Run(const uint8_t* const from[kRows], uint8_t* const to[kRows]) const {
  TFPICPAC_DISPATCH(RunHorizontal)(taps_, pairs_, bases_, shuffles_, from, to);
}

}  // namespace tfpicpac
#endif
