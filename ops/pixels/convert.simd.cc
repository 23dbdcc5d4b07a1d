#include "ops/pixels/convert.h"

#include <algorithm>

#include "ops/common/vectors.simd.h"

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::HWY_NAMESPACE {
namespace {

// Below, D is a whole vector of floats, or a single lane at the end of a run.
constexpr FixedTag<float, 1> kOneLane;

void WidenBytes(const uint8_t* from, size_t count, float* to) {
  for (size_t i = 0; i < count; i += kLanes<float>) {
    StoreU(ConvertTo(df, PromoteTo(di32, LoadU(Rebind<uint8_t, Tag<float>>(), from + i))), df, to + i);
  }
}

// The nearest integers, but 0 for NaN and what is negative. From 2^23 on they are merely too large.
template <typename D>
HWY_INLINE auto RoundUnsigned(D d, const float* from) {
  const RebindToSigned<D> di;
  // Adding 2^23 leaves the rounded integer in the low bits of the mantissa.
  const Vec<D> values = LoadU(d, from), shift = Set(d, 0x1p23f);
  return BitCast(di, IfThenElseZero(values > Zero(d), values) + shift) - BitCast(di, shift);
}

void ToBytes(const float* from, size_t count, uint8_t* to) {
  constexpr int kQuarter = kLanes<float>;
  // Pack leaves four bytes of each vector in each block.
  const VI32 lane = Iota(di32, 0);
  const auto in_order =
      IndicesFromVec(di32, ShiftLeft<2>(lane & Set(di32, kBlocks - 1)) + ShiftRight<kBlocks - 1>(lane));
  size_t i = 0;
  for (; i + 4 * kQuarter <= count; i += 4 * kQuarter) {
    VI32 whole[4];
    for (int k = 0; k < 4; ++k) whole[k] = RoundUnsigned(df, from + i + k * kQuarter);
    const VI32 fours = BitCast(di32, Pack(whole));
    StoreU(BitCast(du8, kBlocks == 1 ? fours : TableLookupLanes(fours, in_order)), du8, to + i);
  }
  for (; i < count; ++i) to[i] = std::min(GetLane(RoundUnsigned(kOneLane, from + i)), 255);
}

void ToWords(const float* from, size_t count, uint16_t* to) {
  const Rebind<uint16_t, Tag<float>> words;
  size_t i = 0;
  for (; i + kLanes<float> <= count; i += kLanes<float>) {
    StoreU(DemoteTo(words, RoundUnsigned(df, from + i)), words, to + i);
  }
  for (; i < count; ++i) to[i] = std::min(GetLane(RoundUnsigned(kOneLane, from + i)), 65535);
}

// Returns the bits of the nearest float16, or of infinity past the largest.
template <typename D>
HWY_INLINE auto NearestHalves(D d, Vec<D> values) {
  const Rebind<uint16_t, D> words;
  if constexpr (HWY_TARGET <= HWY_AVX2 || HWY_ARCH_ARM_A64) {
    return BitCast(words, DemoteTo(Rebind<hwy::float16_t, D>(), values));
  } else {
    // Without an instruction for it, Highway 1.0.3 truncates.
    const RebindToSigned<D> di;
    const auto bits = BitCast(di, Abs(values)), kept = ShiftRight<13>(bits);
    const auto normal = ShiftRight<13>(bits - Set(di, ((127 - 15) << 23) - 0xFFF) + (kept & Set(di, 1)));
    // The last place of 0.5 is that of a subnormal float16.
    const auto subnormal = BitCast(di, Abs(values) + Set(d, 0.5f)) - BitCast(di, Set(d, 0.5f));
    const auto number =
        IfThenElse(bits < BitCast(di, Set(d, 0x1p-14f)), subnormal, Min(normal, Set(di, 0x7C00)));
    const auto nan = (kept & Set(di, 0x3FF)) | Set(di, 0x7E00);
    const auto sign = ShiftRight<16>(BitCast(di, values)) & Set(di, 0x8000);
    return DemoteTo(words, sign | IfThenElse(RebindMask(di, IsNaN(values)), nan, number));
  }
}

template <typename D>
HWY_INLINE void StoreHalfFloats(D d, const float* from, uint16_t* to) {
  const Rebind<uint16_t, D> words;
  const auto halves = NearestHalves(d, LoadU(d, from));
  const auto infinite = (halves & Set(words, 0x7FFF)) == Set(words, 0x7C00);
  StoreU(halves + VecFromMask(words, infinite), words, to);  // one less is the largest number
}

void ToHalfFloats(const float* from, size_t count, uint16_t* to) {
  size_t i = 0;
  for (; i + kLanes<float> <= count; i += kLanes<float>) StoreHalfFloats(df, from + i, to + i);
  for (; i < count; ++i) StoreHalfFloats(kOneLane, from + i, to + i);
}

// The compiler vectorises this one.
void ToBfloats(const float* from, size_t count, uint16_t* __restrict to) {
  for (size_t i = 0; i < count; ++i) {
    const uint32_t bits = Load<uint32_t>(from + i);
    to[i] = (bits & 0x7FFFFFFF) > 0x7F800000 ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  }
}

}  // namespace
}  // namespace tfpicpac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tfpicpac {

void Widen(const uint8_t* from, size_t count, float* to) { TFPICPAC_DISPATCH(WidenBytes)(from, count, to); }

void Convert(const float* from, size_t count, DType type, void* to) {
  switch (type) {
    case DType::kUint8:
      return TFPICPAC_DISPATCH(ToBytes)(from, count, static_cast<uint8_t*>(to));
    case DType::kUint16:
      return TFPICPAC_DISPATCH(ToWords)(from, count, static_cast<uint16_t*>(to));
    case DType::kBfloat16:
      return TFPICPAC_DISPATCH(ToBfloats)(from, count, static_cast<uint16_t*>(to));
    case DType::kFloat16:
      return TFPICPAC_DISPATCH(ToHalfFloats)(from, count, static_cast<uint16_t*>(to));
    default:
      std::copy_n(from, count, static_cast<float*>(to));
  }
}

void Interleave(const float* from, size_t spacing, int channels, size_t count, float* to) {
  for (int c = 0; c < channels; ++c) {
    for (size_t i = 0; i < count; ++i) to[i * channels + c] = from[c * spacing + i];
  }
}

}  // namespace tfpicpac
#endif
