#include <algorithm>

#include "ops/codecs/jpeg/idct.h"
#include "ops/common/intrinsics.h"

namespace tfpicpac::jpeg {
namespace {

// The weights of the four-point transform, in the fixed point of idct.cc.
constexpr short kOne = 8192, kCosine = 10703, kSine = 4433;

// The two-point transform only adds and subtracts, and two passes gain 8.
constexpr int kTinyShift = 3, kTinyBias = 4 + (128 << 3);

// Wraps as the AVX2 code does, so that even absurd coefficients give the same samples.
int16_t Take(int16_t* block, const int16_t* quantizer, int slot) {
  const int value = block[slot] * quantizer[slot];
  block[slot] = 0;
  return static_cast<int16_t>(value);
}

template <int kShift, int kBias>
std::array<int, 4> FourPoints(const int16_t* in) {
  const int outer = (in[0] + in[2]) * kOne + kBias, inner = (in[0] - in[2]) * kOne + kBias;
  const int outer_odd = in[1] * kCosine + in[3] * kSine, inner_odd = in[1] * kSine - in[3] * kCosine;
  return {(outer + outer_odd) >> kShift, (inner + inner_odd) >> kShift, (inner - inner_odd) >> kShift,
          (outer - outer_odd) >> kShift};
}

void FourByFour(int16_t* block, const int16_t* quantizer, uint8_t* out, ptrdiff_t stride) {
  int16_t rows[4][4];
  for (int u = 0; u < 4; ++u) {
    int16_t in[4];
    for (int v = 0; v < 4; ++v) in[v] = Take(block, quantizer, Slot(Order::kCorner, v, u));
    const auto column = FourPoints<kFirstShift, kFirstBias>(in);
    for (int y = 0; y < 4; ++y) rows[y][u] = std::clamp(column[y], -32768, 32767);
  }
  for (int y = 0; y < 4; ++y, out += stride) {
    const auto row = FourPoints<kSecondShift, kSecondBias>(rows[y]);
    for (int x = 0; x < 4; ++x) out[x] = std::clamp(row[x], 0, 255);
  }
}

template <int kWidth, int kHeight>
void Tiny(int16_t* block, const int16_t* quantizer, uint8_t* out, ptrdiff_t stride) {
  int in[2][2] = {};
  for (int v = 0; v < kHeight; ++v) {
    for (int u = 0; u < kWidth; ++u) in[v][u] = Take(block, quantizer, Slot(Order::kByColumns, v, u));
  }
  for (int y = 0; y < kHeight; ++y, out += stride) {
    const int sign = y ? -1 : 1, mean = in[0][0] + sign * in[1][0] + kTinyBias,
              slope = in[0][1] + sign * in[1][1];
    for (int x = 0; x < kWidth; ++x)
      out[x] = std::clamp((x ? mean - slope : mean + slope) >> kTinyShift, 0, 255);
  }
}

#ifdef TFPICPAC_X86
TFPICPAC_AVX2 inline __m256i Weigh(__m256i pairs, short a, short b) {
  return _mm256_madd_epi16(pairs, _mm256_setr_epi16(a, b, a, b, a, b, a, b, a, b, a, b, a, b, a, b));
}

// Four lines in each half. `even` holds their frequencies 0 and 2, and `odd` 1 and 3. Gives the four outputs
// 0 and 1 in `even`, and 2 and 3 in `odd`.
template <int kShift, int kBias>
TFPICPAC_AVX2 inline void FourPointsAvx2(__m256i& even, __m256i& odd) {
  const __m256i bias = _mm256_set1_epi32(kBias);
  const __m256i outer = _mm256_add_epi32(Weigh(even, kOne, kOne), bias),
                outer_odd = Weigh(odd, kCosine, kSine);
  const __m256i inner = _mm256_add_epi32(Weigh(even, kOne, -kOne), bias),
                inner_odd = Weigh(odd, kSine, -kCosine);
  even = _mm256_packs_epi32(_mm256_srai_epi32(_mm256_add_epi32(outer, outer_odd), kShift),
                            _mm256_srai_epi32(_mm256_add_epi32(inner, inner_odd), kShift));
  odd = _mm256_packs_epi32(_mm256_srai_epi32(_mm256_sub_epi32(inner, inner_odd), kShift),
                           _mm256_srai_epi32(_mm256_sub_epi32(outer, outer_odd), kShift));
}

TFPICPAC_AVX2 inline void FourByFourAvx2(int16_t* left, int16_t* right, const int16_t* quantizer,
                                         uint8_t* out, ptrdiff_t stride) {
  __m256i in[2];
  for (int i = 0; i < 2; ++i) {
    in[i] = _mm256_mullo_epi16(_mm256_set_m128i(Load<__m128i>(right + 8 * i), Load<__m128i>(left + 8 * i)),
                               _mm256_broadcastsi128_si256(Load<__m128i>(quantizer + 8 * i)));
  }
  *reinterpret_cast<__m256i*>(left) = *reinterpret_cast<__m256i*>(right) = _mm256_setzero_si256();
  FourPointsAvx2<kFirstShift, kFirstBias>(in[0], in[1]);
  __m256i even = __m256i(_mm256_shuffle_ps(__m256(in[0]), __m256(in[1]), 0x88));
  __m256i odd = __m256i(_mm256_shuffle_ps(__m256(in[0]), __m256(in[1]), 0xDD));
  FourPointsAvx2<kSecondShift, kSecondBias>(even, odd);

  const __m128i to_rows = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  const __m256i blocks =
      _mm256_shuffle_epi8(_mm256_packus_epi16(even, odd), _mm256_broadcastsi128_si256(to_rows));
  const __m256i rows = _mm256_permutevar8x32_epi32(blocks, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
  for (int y = 0; y < 4; ++y, out += stride) {
    left == right ? Store<int32_t>(out, static_cast<int32_t>(rows[y])) : Store<int64_t>(out, rows[y]);
  }
}

// Each 32-bit element works out one sample: the upper row of both blocks, then the lower.
TFPICPAC_AVX2 inline void TwoByTwoAvx2(int16_t* left, int16_t* right, const int16_t* quantizer, uint8_t* out,
                                       ptrdiff_t stride) {
  const __m256i signs[] = {_mm256_setr_epi16(1, 1, 1, 1, 1, 1, 1, 1, 1, -1, 1, -1, 1, -1, 1, -1),
                           _mm256_setr_epi16(1, 1, -1, -1, 1, 1, -1, -1, 1, -1, -1, 1, 1, -1, -1, 1)};
  __m256i sums = _mm256_set1_epi32(kTinyBias);
  for (int u = 0; u < 2; ++u) {
    const int at = Slot(Order::kByColumns, 0, u);
    const __m256i column = _mm256_blend_epi32(_mm256_set1_epi32(Load<int32_t>(left + at)),
                                              _mm256_set1_epi32(Load<int32_t>(right + at)), 0xCC);
    const __m256i scaled = _mm256_mullo_epi16(column, _mm256_set1_epi32(Load<int32_t>(quantizer + at)));
    sums = _mm256_add_epi32(sums, _mm256_madd_epi16(scaled, signs[u]));
  }
  *reinterpret_cast<__m256i*>(left) = *reinterpret_cast<__m256i*>(right) = _mm256_setzero_si256();
  sums = _mm256_srai_epi32(sums, kTinyShift);
  const __m128i words = _mm_packs_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
  uint64_t rows = _mm_packus_epi16(words, words)[0];
  for (int y = 0; y < 2; ++y, out += stride, rows >>= 32) {
    left == right ? Store<uint16_t>(out, rows) : Store<uint32_t>(out, rows);
  }
}
#endif

}  // namespace

Idct::Function FourByFourIdct() {
#ifdef TFPICPAC_X86
  if (UseAvx2()) return ForEachPair<4, FourByFourAvx2>;
#endif
  return ForEachBlock<4, 4, FourByFour>;
}

Idct::Function TinyIdct(int width, int height) {
  if (width == 1) return height == 1 ? ForEachBlock<1, 1, Tiny<1, 1>> : ForEachBlock<1, 2, Tiny<1, 2>>;
  if (height == 1) return ForEachBlock<2, 1, Tiny<2, 1>>;
#ifdef TFPICPAC_X86
  if (UseAvx2()) return ForEachPair<2, TwoByTwoAvx2>;
#endif
  return ForEachBlock<2, 2, Tiny<2, 2>>;
}

}  // namespace tfpicpac::jpeg
