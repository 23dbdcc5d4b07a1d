// Highway as this project uses it. A directory's *.simd.cc files form a unit of their own, which is included
// once for each target. So their code lies in HWY_NAMESPACE, and what others call is under `#if HWY_ONCE`.
//
// A vector is one or two blocks of 16 bytes, and shuffles stay within a block. So a loop is written for one
// block, and a second block does the same to the next values. The hottest loops also run on Wide vectors.
//
// Targets give the same bits only if a loop avoids what Highway leaves open: MulAdd, which fuses on some;
// Min, Max and conversions of NaN; MulFixedPoint15 of -32768 by itself; and sums that depend on the width.
#ifndef TFPICPAC_DISPATCH

// Only the targets of SimdTarget are compiled. None needs AES.
#ifdef __x86_64__
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | (HWY_AVX3 - 1))
#else
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_COMPILE_ONLY_STATIC
#endif
#define HWY_DISABLE_PCLMUL_AES
// With GCC 12.2, Highway would fall back to vectors of one lane, for fear of a bug that x86-64 does not have.
#define HWY_BROKEN_EMU128 0
// Its assertions, which sanitizers would turn on, need its library.
#define HWY_IS_DEBUG_BUILD 0

#include <cstddef>
#include <cstdint>

#include "ops/common/bytes.h"
#include "ops/common/simd.h"

namespace tfpicpac {

// A target is null if the compiler's flags already require a better one.
template <typename Function, typename... Better>
Function* ForChosenTarget(Function* portable, Better... better) {
  Function* const by_target[] = {portable, better...};
  Function* const chosen = by_target[static_cast<int>(ChosenSimdTarget())];
  return chosen ? chosen : portable;
}

}  // namespace tfpicpac

// The chosen target's copy of a function in HWY_NAMESPACE.
#define TFPICPAC_DISPATCH(function)                                                                     \
  ForChosenTarget(&HWY_STATIC_DISPATCH(function), HWY_CHOOSE_SSE4(function), HWY_CHOOSE_AVX2(function), \
                  HWY_CHOOSE_AVX3(function))
#endif

#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

// On x86 without SSE4, Highway 1.0.3 emulates each operation with a loop. Inlining those would take minutes.
#if HWY_TARGET == HWY_EMU128
#undef HWY_API
#define HWY_API static HWY_NOINLINE HWY_MAYBE_UNUSED
#endif

#include <hwy/highway.h>

// Highway's include guard, which opens again for each target.
#if defined(TFPICPAC_VECTORS_SIMD_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TFPICPAC_VECTORS_SIMD_H
#undef TFPICPAC_VECTORS_SIMD_H
#else
#define TFPICPAC_VECTORS_SIMD_H
#endif

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::HWY_NAMESPACE {

using namespace hwy::HWY_NAMESPACE;

// Buffers are padded for vectors of up to 32 bytes, so only those may overrun the end of a row.
constexpr int kBlocks = HWY_MAX_BYTES >= 32 ? 2 : 1;

template <typename T>
constexpr int kLanes = 16 * kBlocks / sizeof(T);

template <typename T>
using Tag = FixedTag<T, kLanes<T>>;

// The widest that the target has: four blocks for AVX-512, and otherwise the same as Tag.
template <typename T>
using Wide = ScalableTag<T>;

constexpr bool kHasWider = HWY_MAX_BYTES > 32;

// The vector of T that is as wide as V.
template <typename T, typename V>
using Like = Repartition<T, DFromV<V>>;

constexpr Tag<uint8_t> du8;
constexpr Tag<int8_t> di8;
constexpr Tag<int16_t> di16;
constexpr Tag<uint16_t> du16;
constexpr Tag<int32_t> di32;
constexpr Tag<float> df;

using VU8 = Vec<Tag<uint8_t>>;
using VI8 = Vec<Tag<int8_t>>;
using VI16 = Vec<Tag<int16_t>>;
using VI32 = Vec<Tag<int32_t>>;
using VF = Vec<Tag<float>>;

// Loading and storing by blocks.

// `second` is ignored where a vector is one block.
template <typename D, typename Block>
HWY_INLINE Vec<D> JoinBlocks(D d, Block first, [[maybe_unused]] Block second) {
  if constexpr (kBlocks == 1) {
    return BitCast(d, first);
  } else {
    return Combine(d, BitCast(Half<D>(), second), BitCast(Half<D>(), first));
  }
}

template <typename V>
HWY_INLINE auto BlockOf(V v, [[maybe_unused]] int block) {
  if constexpr (kBlocks == 1) {
    return v;
  } else {
    const Half<DFromV<V>> half;
    return block == 0 ? LowerHalf(half, v) : UpperHalf(half, v);
  }
}

// Block b comes from `from + b * distance`.
template <typename D>
HWY_INLINE Vec<D> LoadBlocks(D d, const TFromD<D>* from, ptrdiff_t distance) {
  const Full128<TFromD<D>> block;
  return JoinBlocks(d, LoadU(block, from), LoadU(block, from + (kBlocks - 1) * distance));
}

template <typename V>
HWY_INLINE void StoreBlocks(V v, TFromV<V>* to, ptrdiff_t distance) {
  for (int b = 0; b < kBlocks; ++b) StoreU(BlockOf(v, b), Full128<TFromV<V>>(), to + b * distance);
}

// A block of the 8 bytes at each address.
HWY_INLINE auto LoadHalves(const void* lower, const void* upper) {
  const Full128<int64_t> block;
  const auto first = BitCast(Full64<int64_t>(), LoadU(Full64<uint8_t>(), static_cast<const uint8_t*>(lower)));
  return InsertLane(ZeroExtendVector(block, first), 1, Load<int64_t>(upper));
}

// Block b holds the 8 bytes at `base + offsets[b * distance]`, and those at the next offset.
template <typename D, typename T, typename Offset>
HWY_INLINE Vec<D> GatherHalves(D d, const T* base, const Offset* offsets, int distance) {
  const Offset* last = offsets + (kBlocks - 1) * distance;
  return JoinBlocks(d, LoadHalves(base + offsets[0], base + offsets[1]),
                    LoadHalves(base + last[0], base + last[1]));
}

template <typename Block>
HWY_INLINE void StoreHalves(Block block, uint8_t* lower, uint8_t* upper) {
  // As a double, the upper half is stored without a shuffle.
  const auto halves = BitCast(Full128<double>(), block);
  Store<double>(lower, GetLane(halves));
  Store<double>(upper, ExtractLane(halves, 1));
}

// A block holds four bytes of each of four rows, and a second block the next four of each. Stores them at
// column `x`, from the first `blocks` blocks.
HWY_INLINE void StoreFourRows(VU8 v, uint8_t* const* rows, ptrdiff_t x, int blocks = kBlocks) {
  const Full128<int32_t> fours;
  const auto left = BitCast(fours, BlockOf(v, 0)), right = BitCast(fours, BlockOf(v, 1));
  if (blocks == 1) {
    for (int r = 0; r < 4; ++r) Store<int32_t>(rows[r] + x, ExtractLane(left, r));
    return;
  }
  StoreHalves(InterleaveLower(fours, left, right), rows[0] + x, rows[1] + x);
  StoreHalves(InterleaveUpper(fours, left, right), rows[2] + x, rows[3] + x);
}

// A bit for each lane that is true, from the lowest.
template <typename D>
HWY_INLINE uint64_t BitsOf(D d, Mask<D> mask) {
  uint8_t bits[8] = {};
  StoreMaskBits(d, mask, bits);
  return Load<uint64_t>(bits);
}

// Shuffles within each block.

// The lower halves of `a` and `b`, or the upper, in lanes of type T that take turns.
template <typename T, typename V>
HWY_INLINE V Lower(V a, V b) {
  const Repartition<T, DFromV<V>> d;
  return BitCast(DFromV<V>(), InterleaveLower(d, BitCast(d, a), BitCast(d, b)));
}

template <typename T, typename V>
HWY_INLINE V Upper(V a, V b) {
  const Repartition<T, DFromV<V>> d;
  return BitCast(DFromV<V>(), InterleaveUpper(d, BitCast(d, a), BitCast(d, b)));
}

// Leaves the even 32-bit lanes of both vectors in `a`, and the odd ones in `b`.
template <typename V>
HWY_INLINE void Unzip(V& a, V& b) {
  if constexpr (kBlocks == 1) {
    const VF first = BitCast(df, a), second = BitCast(df, b);
    a = BitCast(DFromV<V>(), ConcatEven(df, second, first));
    b = BitCast(DFromV<V>(), ConcatOdd(df, second, first));
  } else {
    const V lower = Lower<int32_t>(a, b), upper = Upper<int32_t>(a, b);
    a = Lower<int32_t>(lower, upper);
    b = Upper<int32_t>(lower, upper);
  }
}

constexpr uint8_t kNoByte = 0x80;

// Byte i of each block becomes its byte `order[i]`, or zero for kNoByte.
template <typename V>
HWY_INLINE V PickBytes(V v, const uint8_t (&order)[16]) {
  return BitCast(DFromV<V>(), TableLookupBytesOr0(BitCast(du8, v), LoadDup128(du8, order)));
}

// Transposes each block as 4 x 4 bytes.
HWY_INLINE VU8 TransposeFours(VU8 v) {
  static constexpr uint8_t kOrder[16] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  return PickBytes(v, kOrder);
}

// Changing the width of lanes, within each block.

template <typename V>
HWY_INLINE auto WidenLower(V bytes) {
  return BitCast(Like<int16_t, V>(), Lower<uint8_t>(bytes, Zero(DFromV<V>())));
}

template <typename V>
HWY_INLINE auto WidenUpper(V bytes) {
  return BitCast(Like<int16_t, V>(), Upper<uint8_t>(bytes, Zero(DFromV<V>())));
}

HWY_INLINE VI16 WidenEven(VU8 v) { return BitCast(di16, v) & Set(di16, 0xFF); }
HWY_INLINE VI16 WidenOdd(VU8 v) { return BitCast(di16, ShiftRight<8>(BitCast(du16, v))); }

// The lanes of `a` and then those of `b`, saturated. Highway promises no order, but our targets have this.
template <typename V, HWY_IF_LANE_SIZE_V(V, 4)>
HWY_INLINE auto Pack(V a, V b) {
  return ReorderDemote2To(Like<int16_t, V>(), a, b);
}

// Adds up products of 16-bit lanes, two neighbours to each 32-bit lane of a D.
template <typename D>
class PairSumsOf {
 public:
  using Factors = Vec<Repartition<int16_t, D>>;

  HWY_INLINE PairSumsOf() : first_(Zero(D())), second_(Zero(D())) {}
  HWY_INLINE void Add(Factors a, Factors b) {
    first_ = ReorderWidenMulAccumulate(D(), a, b, first_, second_);
  }
  HWY_INLINE Vec<D> Total() const { return RearrangeToOddPlusEven(first_, second_); }

 private:
  Vec<D> first_, second_;
};

using PairSums = PairSumsOf<Tag<int32_t>>;

HWY_INLINE VI32 MulPairs(VI16 a, VI16 b) {
  PairSums sums;
  sums.Add(a, b);
  return sums.Total();
}

// Each even lane times `first`, plus the next lane times `second`.
HWY_INLINE VI32 WeighPairs(VI16 pairs, int16_t first, int16_t second) {
  return MulPairs(pairs, BitCast(di16, Set(di32, second * 65536 + static_cast<uint16_t>(first))));
}

// Pack and MulPairs for bytes; the sums must fit 16 bits. x86 has one instruction for each, which Highway
// 1.0.3 does not offer.
#if HWY_TARGET == HWY_AVX3
HWY_INLINE Vec512<uint8_t> Pack(Vec512<int16_t> a, Vec512<int16_t> b) {
  return {_mm512_packus_epi16(a.raw, b.raw)};
}
#endif
#if HWY_TARGET <= HWY_AVX2
HWY_INLINE VU8 Pack(VI16 a, VI16 b) { return VU8{_mm256_packus_epi16(a.raw, b.raw)}; }
HWY_INLINE VI16 MulPairs(VU8 a, VI8 b) { return VI16{_mm256_maddubs_epi16(a.raw, b.raw)}; }
#elif HWY_TARGET == HWY_SSE4
HWY_INLINE VU8 Pack(VI16 a, VI16 b) { return VU8{_mm_packus_epi16(a.raw, b.raw)}; }
HWY_INLINE VI16 MulPairs(VU8 a, VI8 b) { return VI16{_mm_maddubs_epi16(a.raw, b.raw)}; }
#else
HWY_INLINE VU8 Pack(VI16 a, VI16 b) {
  const Half<Tag<uint8_t>> half;
  return Combine(du8, DemoteTo(half, b), DemoteTo(half, a));
}

HWY_INLINE VI16 MulPairs(VU8 a, VI8 b) {
  const VI16 factors = BitCast(di16, b);
  return WidenEven(a) * ShiftRight<8>(ShiftLeft<8>(factors)) + WidenOdd(a) * ShiftRight<8>(factors);
}
#endif

// Four vectors of sums become bytes.
template <typename V>
HWY_INLINE auto Pack(const V* four) {
  return Pack(Pack(four[0], four[1]), Pack(four[2], four[3]));
}

}  // namespace tfpicpac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
