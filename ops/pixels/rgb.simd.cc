#include "ops/pixels/rgb.h"

#include "ops/common/vectors.simd.h"

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::HWY_NAMESPACE {
namespace {

// Below, D is a vector of floats: the widest, then narrower ones at the end of a row.

template <typename D>
HWY_INLINE void ConvertYcbcr(D d, Vec<D> (&v)[3]) {
  const Vec<D> y = v[0], cb = v[1] - Set(d, 128), cr = v[2] - Set(d, 128);
  v[0] = y + Set(d, 1.402f) * cr;
  v[1] = y - Set(d, 0.344136f) * cb - Set(d, 0.714136f) * cr;
  v[2] = y + Set(d, 1.772f) * cb;
}

// Does to the values of the planes what the rows call for.
template <typename D>
HWY_INLINE void MakeRgb(D d, const ByteRows& from, Vec<D> (&v)[3]) {
  if (from.ycbcr) ConvertYcbcr(d, v);
  if (from.ramp) {
    const auto [gain, offset, low, high] = *from.ramp;
    for (Vec<D>& value : v)
      value = Min(Max(value * Set(d, gain) + Set(d, offset), Set(d, low)), Set(d, high));
  } else if (from.ycbcr) {
    for (Vec<D>& value : v) value = Min(Max(value, Zero(d)), Set(d, 255));
  }
}

template <typename D>
HWY_INLINE void Fetch(D d, const ByteRows& from, size_t x, Vec<D> (&v)[3]) {
  for (int c = 0; c < 3; ++c) {
    v[c] = ConvertTo(d, PromoteTo(Rebind<int32_t, D>(), LoadU(Rebind<uint8_t, D>(), from.rows[c] + x)));
  }
  MakeRgb(d, from, v);
}

template <typename D>
HWY_INLINE void Fetch(D d, const FloatRows& from, size_t x, Vec<D> (&v)[3]) {
  for (int c = 0; c < 3; ++c) v[c] = LoadU(d, from.values + c * from.spacing + x);
}

HWY_FLATTEN void WidenRows(const ByteRows& given, size_t count, float* to, size_t spacing) {
  const ByteRows from = given;  // a copy, which no store can change
  size_t x = 0;
  const auto widen = [&](auto d) HWY_ATTR {
    decltype(Zero(d)) v[3];
    Fetch(d, from, x, v);
    for (int c = 0; c < 3; ++c) StoreU(v[c], d, to + c * spacing + x);
    x += Lanes(d);
  };
  while (kHasWider && x + kLanes<float> < count) widen(Wide<float>());
  while (x < count) widen(df);
}

template <typename D, typename Rows>
HWY_INLINE void InterleaveAt(D d, const Rows& from, const Standard* standards, size_t x, float* to) {
  Vec<D> v[3];
  Fetch(d, from, x, v);
  for (int c = 0; c < 3; ++c) v[c] = (v[c] - Set(d, standards[c].mean)) * Set(d, standards[c].factor);
  StoreInterleaved3(v[0], v[1], v[2], d, to);
}

// Only on x86 does Stream go past the caches. A row that it takes only in part would have to be read.
template <typename D, typename Rows>
HWY_INLINE bool StreamRow(D d, const Rows& from, const Standard* standards, size_t count, float* to) {
  constexpr size_t kStep = MaxLanes(D());
  if (!HWY_ARCH_X86 || count % kStep != 0 || reinterpret_cast<uintptr_t>(to) % sizeof(Vec<D>) != 0)
    return false;
  for (size_t x = 0; x < count; x += kStep) {
    float pixels[3 * kStep];  // the compiler keeps these in registers
    InterleaveAt(d, from, standards, x, pixels);
    for (int k = 0; k < 3; ++k) Stream(LoadU(d, pixels + k * kStep), d, to + 3 * x + k * kStep);
  }
  return true;
}

template <typename Rows>
void InterleaveRows(const Rows& given, const Standard* standards, size_t count, float* to, bool bypass) {
  const Rows from = given;
  const Standard terms[3] = {standards[0], standards[1], standards[2]};
  const Wide<float> wide;
  if (bypass && kHasWider && StreamRow(wide, from, terms, count, to)) return;
  if (bypass && StreamRow(df, from, terms, count, to)) return;
  size_t x = 0;
  for (; kHasWider && x + Lanes(wide) <= count; x += Lanes(wide))
    InterleaveAt(wide, from, terms, x, to + 3 * x);
  for (; x + Lanes(df) <= count; x += Lanes(df)) InterleaveAt(df, from, terms, x, to + 3 * x);
  for (; x < count; ++x) InterleaveAt(FixedTag<float, 1>(), from, terms, x, to + 3 * x);
}

// Changes whole vectors of bytes as floats, and saturates them. They are widened within blocks, which Pack
// undoes.
template <typename V, typename Change>
HWY_INLINE void ChangeBytes(V (&bytes)[3], Change change) {
  const Like<float, V> floats;
  const Like<int32_t, V> ints;
  const Like<int16_t, V> shorts;
  // Adding this leaves the nearest integer in the low bits of the mantissa.
  const auto shift = Set(floats, 0x1.8p23f);
  Vec<decltype(shorts)> halves[3][2];
#pragma GCC unroll 2
  for (int half = 0; half < 2; ++half) {
    Vec<decltype(floats)> even[3], odd[3];
    for (int c = 0; c < 3; ++c) {
      const auto pairs = BitCast(ints, half ? WidenUpper(bytes[c]) : WidenLower(bytes[c]));
      even[c] = ConvertTo(floats, pairs & Set(ints, 0xFFFF));
      odd[c] = ConvertTo(floats, ShiftRight<16>(pairs));
    }
    change(floats, even);
    change(floats, odd);
    for (int c = 0; c < 3; ++c) {
      halves[c][half] = OddEven(BitCast(shorts, ShiftLeft<16>(BitCast(ints, odd[c] + shift))),
                                BitCast(shorts, even[c] + shift));
    }
  }
  for (int c = 0; c < 3; ++c) bytes[c] = Pack(halves[c][0], halves[c][1]);
}

// Does as many whole vectors as there are from `x` on, and moves it past them.
template <typename Bytes>
HWY_INLINE void InterleaveVectors(Bytes d, const ByteRows& from, size_t& x, size_t count, uint8_t* to) {
  for (; x + Lanes(d) <= count; x += Lanes(d)) {
    Vec<Bytes> bytes[3];
    for (int c = 0; c < 3; ++c) bytes[c] = LoadU(d, from.rows[c] + x);
    if (from.ramp) {
      ChangeBytes(bytes, [&](auto floats, auto& v) HWY_ATTR { MakeRgb(floats, from, v); });
    } else if (from.ycbcr) {
      ChangeBytes(bytes, [](auto floats, auto& v) HWY_ATTR { ConvertYcbcr(floats, v); });
    }
    StoreInterleaved3(bytes[0], bytes[1], bytes[2], d, to + 3 * x);
  }
}

void InterleaveBytes(const ByteRows& given, size_t count, uint8_t* to) {
  const ByteRows from = given;
  size_t x = 0;
  if constexpr (kHasWider) InterleaveVectors(Wide<uint8_t>(), from, x, count, to);
  InterleaveVectors(du8, from, x, count, to);
  for (const FixedTag<float, 1> d; x < count; ++x) {
    decltype(Zero(d)) v[3];
    Fetch(d, from, x, v);
    for (int c = 0; c < 3; ++c) to[3 * x + c] = GetLane(NearestInt(v[c]));
  }
}

}  // namespace
}  // namespace tfpicpac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tfpicpac {

void WidenThree(const ByteRows& from, size_t count, float* to, size_t spacing) {
  TFPICPAC_DISPATCH(WidenRows)(from, count, to, spacing);
}

void InterleaveThree(const ByteRows& from, const Standard standards[3], size_t count, float* to,
                     bool bypass) {
  TFPICPAC_DISPATCH(InterleaveRows<ByteRows>)(from, standards, count, to, bypass);
}

void InterleaveThree(const FloatRows& from, const Standard standards[3], size_t count, float* to,
                     bool bypass) {
  TFPICPAC_DISPATCH(InterleaveRows<FloatRows>)(from, standards, count, to, bypass);
}

void FinishBypassing() { hwy::FlushStream(); }

void InterleaveThree(const ByteRows& from, size_t count, uint8_t* to) {
  TFPICPAC_DISPATCH(InterleaveBytes)(from, count, to);
}

}  // namespace tfpicpac
#endif
