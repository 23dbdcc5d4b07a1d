#include "ops/resample/fixed_point.h"

#include <algorithm>

#include "ops/common/vectors.simd.h"

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::HWY_NAMESPACE {
namespace {

using Fetching = HorizontalPass::Fetching;
constexpr int kRows = HorizontalPass::kRows;

HWY_INLINE VI16 LoadWeights(const int32_t* pairs) { return BitCast(di16, LoadU(di32, pairs)); }

// In each block: four bytes from each sum, in order.
template <typename D>
HWY_INLINE auto Narrow(const PairSumsOf<D> (&sums)[4]) {
  Vec<D> whole[4];
  for (int k = 0; k < 4; ++k) {
    whole[k] = ShiftRight<Taps::kBits>(sums[k].Total() + Set(D(), 1 << (Taps::kBits - 1)));
  }
  return Pack(whole);
}

// kTaps is 0 when the count is known only at run time.
template <int kTaps>
HWY_FLATTEN void BlendRows(const uint8_t* from, ptrdiff_t stride, int count, int taps, const int32_t* pairs,
                           size_t pair_stride, uint8_t* __restrict to) {
  if (kTaps) taps = kTaps;
  int x = 0;
  const auto blend = [&](auto bytes) HWY_ATTR {
    using Ints = Repartition<int32_t, decltype(bytes)>;
    PairSumsOf<Ints> sums[4];
    for (int t = 0; t < taps; t += 2) {
      const auto weights = BitCast(Repartition<int16_t, Ints>(), Set(Ints(), pairs[t / 2 * pair_stride]));
      const auto a = LoadU(bytes, from + t * stride + x);
      const auto b = t + 1 < taps ? LoadU(bytes, from + (t + 1) * stride + x) : Zero(bytes);
      const auto lower = Lower<uint8_t>(a, b), upper = Upper<uint8_t>(a, b);
      sums[0].Add(WidenLower(lower), weights);
      sums[1].Add(WidenUpper(lower), weights);
      sums[2].Add(WidenLower(upper), weights);
      sums[3].Add(WidenUpper(upper), weights);
    }
    StoreU(Narrow(sums), bytes, to + x);
    x += Lanes(bytes);
  };
  while (kHasWider && x + kLanes<uint8_t> < count) blend(Wide<uint8_t>());
  while (x < count) blend(du8);
}

void RunVertical(const Taps& taps, const int32_t* pairs, const uint8_t* from, ptrdiff_t stride, int count,
                 uint8_t* to) {
  static constexpr decltype(&BlendRows<0>) kByTaps[] = {BlendRows<0>, BlendRows<1>, BlendRows<2>,
                                                        BlendRows<3>, BlendRows<4>};
  kByTaps[taps.taps <= 4 ? taps.taps : 0](from, stride, count, taps.taps, pairs, taps.stride, to);
}

// The same as below for 16 outputs at a time, from one load whose words are first spread over the blocks.
// Returns how many outputs it did.
template <typename Ints>
HWY_INLINE int BlendWidely(Ints ints, int pair_count, int stride, const int32_t* pairs,
                           const Fetching fetching, const uint8_t* const* from, uint8_t* const* to) {
  static constexpr int32_t kByRows[16] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  const Repartition<int16_t, Ints> shorts;
  const Repartition<uint8_t, Ints> bytes;
  int x = 0;
  for (; x + 16 <= stride; x += 16) {
    const auto shuffle = BitCast(bytes, LoadU(ints, fetching.shuffles + x));
    const auto words = SetTableIndices(ints, fetching.words + x);
    const ptrdiff_t first = fetching.wide_bases[x / 16];
    PairSumsOf<Ints> sums[kRows];
    for (int p = 0; p < pair_count; ++p) {
      const auto weights = BitCast(shorts, LoadU(ints, pairs + size_t(p) * stride + x));
      for (int r = 0; r < kRows; ++r) {
        const auto spread = TableLookupLanes(BitCast(ints, LoadU(bytes, from[r] + first + 2 * p)), words);
        sums[r].Add(BitCast(shorts, TableLookupBytesOr0(BitCast(bytes, spread), shuffle)), weights);
      }
    }
    const auto rows =
        BitCast(bytes, TableLookupLanes(BitCast(ints, Narrow(sums)), SetTableIndices(ints, kByRows)));
    const VU8 halves[] = {LowerHalf(du8, rows), UpperHalf(Half<decltype(bytes)>(), rows)};
    for (int r = 0; r < kRows; ++r) StoreU(BlockOf(halves[r / 2], r % 2), Full128<uint8_t>(), to[r] + x);
  }
  return x;
}

// One 16-byte load and a shuffle fetch two taps of four outputs; the next two taps lie two bytes further on.
template <int kPairs>
void BlendShuffled(const Taps& taps, const int32_t* pairs, const Fetching& fetching,
                   const uint8_t* const* inputs, uint8_t* const* outputs) {
  const uint8_t* const from[kRows] = {inputs[0], inputs[1], inputs[2], inputs[3]};
  uint8_t* const to[kRows] = {outputs[0], outputs[1], outputs[2], outputs[3]};
  const int pair_count = kPairs ? kPairs : (taps.taps + 1) / 2, stride = taps.stride;
  const int32_t *const bases = fetching.bases, *const shuffles = fetching.shuffles;
  int x = 0;
#if HWY_TARGET == HWY_AVX3
  if (fetching.words) x = BlendWidely(Wide<int32_t>(), pair_count, stride, pairs, fetching, from, to);
#endif
  for (; x < stride; x += kLanes<int32_t>) {
    const VU8 shuffle = BitCast(du8, LoadU(di32, shuffles + x));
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

void RunHorizontal(const Taps& taps, const int32_t* pairs, const Fetching& fetching,
                   const uint8_t* const* from, uint8_t* const* to) {
  if (!fetching.shuffles) return BlendGathered(taps, pairs, from, to);
  const auto blend = taps.taps <= 2 ? BlendShuffled<1> : taps.taps <= 4 ? BlendShuffled<2> : BlendShuffled<0>;
  blend(taps, pairs, fetching, from, to);
}

}  // namespace
}  // namespace tfpicpac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tfpicpac {

void VerticalPass::Run(const uint8_t* from, ptrdiff_t stride, int count, int y, uint8_t* to) const {
  TFPICPAC_DISPATCH(RunVertical)(taps_, pairs_ + y, from + taps_.start[y] * stride, stride, count, to);
}

namespace {

// Each four outputs' base is a multiple of `alignment`. Gives no tables if their inputs lie too far apart.
HorizontalPass::Fetching FetchingByBlocks(const Taps& taps, int alignment, Arena& arena) {
  int32_t* const bases = arena.Allocate<int32_t>(taps.stride / 4);
  int32_t* const shuffles = arena.Allocate<int32_t>(taps.stride);
  for (int x = 0; x < taps.stride; x += 4) {
    const auto [first, last] = std::minmax(taps.start[x], taps.start[x + 3]);
    const int base = bases[x / 4] = first & -alignment;
    if (last - base > 14) return {};
    for (int i = x; i < x + 4; ++i) shuffles[i] = 0x80018000u + 0x00010001u * (taps.start[i] - base);
  }
  return {bases, shuffles};
}

HorizontalPass::Fetching FetchingByWords(const Taps& taps, Arena& arena) {
  // No load starts after this, so that none reads further past the end than that of a block.
  const int last_base = (std::max(taps.start[0], taps.start[taps.stride - 1]) & -4) - 48;
  if (last_base < 0) return {};
  HorizontalPass::Fetching fetching = FetchingByBlocks(taps, 4, arena);
  if (!fetching.bases) return {};
  int32_t* const wide_bases = arena.Allocate<int32_t>(taps.stride / 16);
  int32_t* const words = arena.Allocate<int32_t>(taps.stride);
  for (int x = 0; x + 16 <= taps.stride; x += 16) {
    const auto [first, last] = std::minmax(fetching.bases[x / 4], fetching.bases[x / 4 + 3]);
    const int base = wide_bases[x / 16] = std::min(first, last_base);
    if (last - base > 48) return {};
    for (int i = x; i < x + 16; ++i) words[i] = (fetching.bases[i / 4] - base) / 4 + i % 4;
  }
  return {fetching.bases, fetching.shuffles, wide_bases, words};
}

}  // namespace

HorizontalPass::HorizontalPass(const Taps& taps, Arena& arena) : taps_(taps), pairs_(taps.FixedPairs(arena)) {
  if (ChosenSimdTarget() == SimdTarget::kAvx512) fetching_ = FetchingByWords(taps, arena);
  if (!fetching_.bases) fetching_ = FetchingByBlocks(taps, 1, arena);
}

void HorizontalPass::Run(const uint8_t* const from[kRows], uint8_t* const to[kRows]) const {
  TFPICPAC_DISPATCH(RunHorizontal)(taps_, pairs_, fetching_, from, to);
}

}  // namespace tfpicpac
#endif
