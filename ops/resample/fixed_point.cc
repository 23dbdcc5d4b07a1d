#include "ops/resample/fixed_point.h"

#include <algorithm>

#include "ops/common/intrinsics.h"

namespace tfpicpac {
namespace {

constexpr int32_t kHalf = 1 << (Taps::kBits - 1);
constexpr int kRows = HorizontalPass::kRows;

int32_t Weight(const int32_t* pairs, int stride, int t, int i) {
  return static_cast<int16_t>(pairs[size_t(t / 2) * stride + i] >> t % 2 * 16);
}

uint8_t Narrow(int32_t sum) { return static_cast<uint8_t>(std::clamp(sum >> Taps::kBits, 0, 255)); }

#ifdef TFPICPAC_X86

TFPICPAC_AVX2 inline __m256i LoadVector(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

TFPICPAC_AVX2 inline __m256i AddProducts(__m256i sum, __m256i values, __m256i weights) {
  return _mm256_add_epi32(sum, _mm256_madd_epi16(values, weights));
}

// Within each 128-bit half: four bytes from each sum, in order.
TFPICPAC_AVX2 inline __m256i Narrow(const __m256i sums[4]) {
  __m256i whole[4];
  for (int k = 0; k < 4; ++k) whole[k] = _mm256_srai_epi32(sums[k], Taps::kBits);
  return _mm256_packus_epi16(_mm256_packs_epi32(whole[0], whole[1]), _mm256_packs_epi32(whole[2], whole[3]));
}

// kTaps is 0 when the count is known only at run time.
template <int kTaps>
TFPICPAC_AVX2 void VerticalAvx2(const uint8_t* from, ptrdiff_t stride, int count, int taps,
                                const int32_t* pairs, size_t pair_stride, uint8_t* __restrict to) {
  if (kTaps) taps = kTaps;
  const __m256i zero = _mm256_setzero_si256(), half = _mm256_set1_epi32(kHalf);
  for (int x = 0; x < count; x += 32) {
    __m256i sums[4] = {half, half, half, half};
    for (int t = 0; t < taps; t += 2) {
      const __m256i weights = _mm256_set1_epi32(pairs[t / 2 * pair_stride]);
      const __m256i a = LoadVector(from + t * stride + x);
      const __m256i b = t + 1 < taps ? LoadVector(from + (t + 1) * stride + x) : zero;
      const __m256i low = _mm256_unpacklo_epi8(a, b), high = _mm256_unpackhi_epi8(a, b);
      sums[0] = AddProducts(sums[0], _mm256_unpacklo_epi8(low, zero), weights);
      sums[1] = AddProducts(sums[1], _mm256_unpackhi_epi8(low, zero), weights);
      sums[2] = AddProducts(sums[2], _mm256_unpacklo_epi8(high, zero), weights);
      sums[3] = AddProducts(sums[3], _mm256_unpackhi_epi8(high, zero), weights);
    }
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to + x), Narrow(sums));
  }
}

TFPICPAC_AVX2 inline void StoreEights(const __m256i sums[kRows], uint8_t* const to[kRows], int x) {
  const __m256i bytes = _mm256_permutevar8x32_epi32(Narrow(sums), _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
  const __m128i halves[2] = {_mm256_castsi256_si128(bytes), _mm256_extracti128_si256(bytes, 1)};
  for (int k = 0; k < 2; ++k) {
    _mm_storel_epi64(reinterpret_cast<__m128i*>(to[2 * k] + x), halves[k]);
    _mm_storeh_pi(reinterpret_cast<__m64*>(to[2 * k + 1] + x), _mm_castsi128_ps(halves[k]));
  }
}

// One 16-byte load and a shuffle fetch two taps of four outputs; the next two taps lie two bytes further on.
template <int kPairs>
TFPICPAC_AVX2 void ShuffleAvx2(const Taps& taps, const int32_t* pairs, const int32_t* bases,
                               const uint32_t* shuffles, const uint8_t* const* inputs,
                               uint8_t* const* outputs) {
  const uint8_t* const from[kRows] = {inputs[0], inputs[1], inputs[2], inputs[3]};
  uint8_t* const to[kRows] = {outputs[0], outputs[1], outputs[2], outputs[3]};
  const int pair_count = kPairs ? kPairs : (taps.taps + 1) / 2, stride = taps.stride;
  const __m256i half = _mm256_set1_epi32(kHalf);
  for (int x = 0; x < stride; x += 8) {
    const __m256i shuffle = LoadVector(shuffles + x);
    const ptrdiff_t low = bases[x / 4], high = bases[x / 4 + 1];
    __m256i sums[kRows] = {half, half, half, half};
    for (int p = 0; p < pair_count; ++p) {
      const __m256i weights = LoadVector(pairs + size_t(p) * stride + x);
      for (int r = 0; r < kRows; ++r) {
        const __m256i bytes = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(from[r] + high + 2 * p),
                                                  reinterpret_cast<const __m128i*>(from[r] + low + 2 * p));
        sums[r] = AddProducts(sums[r], _mm256_shuffle_epi8(bytes, shuffle), weights);
      }
    }
    StoreEights(sums, to, x);
  }
}

// For shrinking by more than about four, where neighbouring outputs lie too far apart for one load.
TFPICPAC_AVX2 void GatherAvx2(const Taps& taps, const int32_t* pairs, const uint8_t* const* from,
                              uint8_t* const* to) {
  const int pair_count = (taps.taps + 1) / 2;
  const __m256i half = _mm256_set1_epi32(kHalf);
  const __m256i first = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, -128, 1, -128, 4, -128, 5, -128, 8, -128, 9, -128, 12, -128, 13, -128));
  const __m256i second = _mm256_add_epi8(first, _mm256_set1_epi8(2));
  for (int x = 0; x < taps.stride; x += 8) {
    const __m256i starts = LoadVector(taps.start + x);
    __m256i sums[kRows] = {half, half, half, half};
    for (int p = 0; p < pair_count; p += 2) {
      const int32_t* weights = pairs + size_t(p) * taps.stride + x;
      const __m256i next = p + 1 < pair_count ? LoadVector(weights + taps.stride) : _mm256_setzero_si256();
      for (int r = 0; r < kRows; ++r) {
        const __m256i bytes =
            _mm256_i32gather_epi32(reinterpret_cast<const int*>(from[r] + 2 * p), starts, 1);
        sums[r] = AddProducts(sums[r], _mm256_shuffle_epi8(bytes, first), LoadVector(weights));
        sums[r] = AddProducts(sums[r], _mm256_shuffle_epi8(bytes, second), next);
      }
    }
    StoreEights(sums, to, x);
  }
}

#endif

}  // namespace

void VerticalPass::Run(const uint8_t* from, ptrdiff_t stride, int count, int y, uint8_t* to) const {
  from += taps_.start[y] * stride;
#ifdef TFPICPAC_X86
  if (UseAvx2()) {
    constexpr decltype(&VerticalAvx2<0>) kByTaps[] = {VerticalAvx2<0>, VerticalAvx2<1>, VerticalAvx2<2>,
                                                      VerticalAvx2<3>, VerticalAvx2<4>};
    return kByTaps[taps_.taps <= 4 ? taps_.taps : 0](from, stride, count, taps_.taps, pairs_ + y,
                                                     taps_.stride, to);
  }
#endif
  constexpr int kChunk = 32;
  for (int x = 0; x < count; x += kChunk) {
    int32_t sums[kChunk];
    std::fill_n(sums, kChunk, kHalf);
    for (int t = 0; t < taps_.taps; ++t) {
      const int16_t weight = Weight(pairs_, taps_.stride, t, y);
      for (int k = 0; k < kChunk; ++k) sums[k] += weight * from[t * stride + x + k];
    }
    for (int k = 0; k < kChunk; ++k) to[x + k] = Narrow(sums[k]);
  }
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
#ifdef TFPICPAC_X86
  if (UseAvx2()) {
    if (!shuffles_) return GatherAvx2(taps_, pairs_, from, to);
    const auto run = taps_.taps <= 2 ? ShuffleAvx2<1> : taps_.taps <= 4 ? ShuffleAvx2<2> : ShuffleAvx2<0>;
    return run(taps_, pairs_, bases_, shuffles_, from, to);
  }
#endif
  for (int x = 0; x < taps_.count; ++x) {
    int32_t sums[kRows] = {kHalf, kHalf, kHalf, kHalf};
    for (int t = 0; t < taps_.taps; ++t) {
      const int32_t weight = Weight(pairs_, taps_.stride, t, x);
      for (int r = 0; r < kRows; ++r) sums[r] += weight * from[r][taps_.start[x] + t];
    }
    for (int r = 0; r < kRows; ++r) to[r][x] = Narrow(sums[r]);
  }
}

}  // namespace tfpicpac
