// Arai, Agui and Nakajima's factorisation, which needs few multiplications once each coefficient is scaled by
// a factor of its own. libjpeg's fast method folds those factors into the quantizer, and rounding the product
// costs it several levels at high quality. Here they are a multiplication apart.
//
// Samples have five bits after the point, so no value overflows unless a sample is hundreds of levels out of
// range. Then both paths wrap alike.
#include <algorithm>
#include <cstring>

#include "ops/codecs/jpeg/idct.h"
#include "ops/common/intrinsics.h"

namespace tfpicpac::jpeg {
namespace {

constexpr int kFractionBits = 5;
constexpr uint16_t kBias = (128 << kFractionBits) + (1 << (kFractionBits - 1));  // to 0-255, and rounded

constexpr int16_t Fraction(double value) { return static_cast<int16_t>(value * 32768 + 0.5); }

// Half the factor of each coefficient. The transform gains 8, and the quantizer another 8.
alignas(32) constexpr auto kFactors = [] {
  // 1, then the square root of 2 times cos(k pi / 16)
  constexpr double kOneWay[8] = {1, 1.387039845, 1.306562965, 1.175875602,
                                 1, 0.785694958, 0.541196100, 0.275899379};
  std::array<std::array<int16_t, 16>, 8> factors{};  // each column twice
  for (int u = 0; u < 8; ++u) {
    for (int v = 0; v < 16; ++v) factors[u][v] = Fraction(kOneWay[u] * kOneWay[v % 8] / 2);
  }
  return factors;
}();

// Eight lines of one block.
using Lines = uint16_t __attribute__((vector_size(16)));

// The product of signed values and fractions of 2^15, rounded.
inline Lines Multiply(Lines values, Lines fractions) {
  int16_t a[8], b[8];
  std::memcpy(a, &values, sizeof a);
  std::memcpy(b, &fractions, sizeof b);
#pragma GCC unroll 1  // leaves it to the vectoriser
  for (int i = 0; i < 8; ++i) a[i] = static_cast<int16_t>(((a[i] * b[i] >> 14) + 1) >> 1);
  return Load<Lines>(a);
}

#ifdef TFPICPAC_X86
using LinesOfTwo = uint16_t __attribute__((vector_size(32)));

TFPICPAC_AVX2 inline void MultiplyBy(LinesOfTwo& values, const LinesOfTwo& fractions) {
  values = LinesOfTwo(_mm256_mulhrs_epi16(__m256i(values), __m256i(fractions)));
}
#endif

inline void MultiplyBy(Lines& values, const Lines& fractions) { values = Multiply(values, fractions); }

// From frequencies to samples, along every line at once.
template <typename Vector>
[[gnu::always_inline]] inline void Pass(Vector* v) {
  const Vector root2_rest = Vector{} + Fraction(0.414213562);   // of 1.414...
  const Vector cosine_rest = Vector{} + Fraction(0.847759065);  // of 2 cos(pi / 8)
  const Vector sine = Vector{} + Fraction(0.765366865);         // 2 sin(pi / 8)

  const Vector sum04 = v[0] + v[4], difference04 = v[0] - v[4], sum26 = v[2] + v[6];
  Vector turned26 = v[2] - v[6];
  MultiplyBy(turned26, root2_rest);
  turned26 -= v[6] + v[6];  // 1.414 times their difference, less their sum
  const Vector even[] = {sum04 + sum26, difference04 + turned26, difference04 - turned26, sum04 - sum26};

  const Vector sum17 = v[1] + v[7], sum53 = v[5] + v[3], a = v[1] - v[7], b = v[5] - v[3];
  Vector middle = sum17 - sum53, a_cosine = a, a_sine = a, b_cosine = b, b_sine = b;
  const Vector difference = middle;
  MultiplyBy(middle, root2_rest);
  MultiplyBy(a_cosine, cosine_rest);
  MultiplyBy(a_sine, sine);
  MultiplyBy(b_cosine, cosine_rest);
  MultiplyBy(b_sine, sine);
  Vector odd[4];
  odd[0] = sum17 + sum53;
  odd[1] = a + a_cosine - b_sine - odd[0];
  odd[2] = difference + middle - odd[1];
  odd[3] = b + b_cosine + a_sine - odd[2];

  for (int i = 0; i < 4; ++i) {
    v[i] = even[i] + odd[i];
    v[7 - i] = even[i] - odd[i];
  }
}

void Transform(int16_t* block, const int16_t* quantizer, uint8_t* out, ptrdiff_t stride) {
  Lines columns[8], rows[8];
  for (int u = 0; u < 8; ++u) {
    columns[u] = Load<Lines>(block + 8 * u) * Load<Lines>(quantizer + 8 * u);
    MultiplyBy(columns[u], Load<Lines>(kFactors[u].data()));
    Store(block + 8 * u, Lines{});
  }
  Pass(columns);
  for (int v = 0; v < 8; ++v) {
    rows[v] = Lines{columns[0][v], columns[1][v], columns[2][v], columns[3][v],
                    columns[4][v], columns[5][v], columns[6][v], columns[7][v]};
  }
  rows[0] += kBias;
  Pass(rows);
  int16_t values[kBlockSize];
  uint8_t samples[kBlockSize];
  std::memcpy(values, rows, sizeof values);
  for (int i = 0; i < kBlockSize; ++i) samples[i] = std::clamp<int16_t>(values[i] >> kFractionBits, 0, 255);
  for (int y = 0; y < 8; ++y) std::memcpy(out + y * stride, samples + 8 * y, 8);
}

#ifdef TFPICPAC_X86
// Of each half on its own.
TFPICPAC_AVX2 inline void Transpose(LinesOfTwo* lines) {
  __m256i pairs[8], fours[8];
  for (int i = 0; i < 8; i += 2) {
    pairs[i] = _mm256_unpacklo_epi16(__m256i(lines[i]), __m256i(lines[i + 1]));
    pairs[i + 1] = _mm256_unpackhi_epi16(__m256i(lines[i]), __m256i(lines[i + 1]));
  }
  for (int i = 0; i < 4; ++i) {
    const int first = i / 2 * 4 + i % 2;
    fours[2 * i] = _mm256_unpacklo_epi32(pairs[first], pairs[first + 2]);
    fours[2 * i + 1] = _mm256_unpackhi_epi32(pairs[first], pairs[first + 2]);
  }
  for (int i = 0; i < 4; ++i) {
    lines[2 * i] = LinesOfTwo(_mm256_unpacklo_epi64(fours[i], fours[i + 4]));
    lines[2 * i + 1] = LinesOfTwo(_mm256_unpackhi_epi64(fours[i], fours[i + 4]));
  }
}

// A block in each half of the vectors.
TFPICPAC_AVX2 inline void TransformTwo(int16_t* left, int16_t* right, const int16_t* quantizer, uint8_t* out,
                                       ptrdiff_t stride) {
  LinesOfTwo lines[8];
  for (int u = 0; u < 8; ++u) {
    const __m256i column = _mm256_set_m128i(Load<__m128i>(right + 8 * u), Load<__m128i>(left + 8 * u));
    lines[u] = LinesOfTwo(column) * LinesOfTwo(_mm256_broadcastsi128_si256(Load<__m128i>(quantizer + 8 * u)));
    MultiplyBy(lines[u], reinterpret_cast<const LinesOfTwo&>(kFactors[u]));
  }
  for (int i = 0; i < 4; ++i) {
    _mm256_store_si256(reinterpret_cast<__m256i*>(left) + i, _mm256_setzero_si256());
    _mm256_store_si256(reinterpret_cast<__m256i*>(right) + i, _mm256_setzero_si256());
  }
  Pass(lines);
  Transpose(lines);
  lines[0] += kBias;
  Pass(lines);
  __m256i rows[4];  // two rows of the left block, then the same two of the right
  for (int i = 0; i < 4; ++i) {
    rows[i] = _mm256_packus_epi16(_mm256_srai_epi16(__m256i(lines[2 * i]), kFractionBits),
                                  _mm256_srai_epi16(__m256i(lines[2 * i + 1]), kFractionBits));
  }
  if (left == right) {
    for (int i = 0; i < 4; ++i, out += 2 * stride) {
      Store<int64_t>(out, rows[i][0]);
      Store<int64_t>(out + stride, rows[i][1]);
    }
    return;
  }
  for (int i = 0; i < 4; ++i, out += 2 * stride) {
    _mm256_storeu2_m128i(reinterpret_cast<__m128i*>(out + stride), reinterpret_cast<__m128i*>(out),
                         _mm256_permute4x64_epi64(rows[i], 0xD8));
  }
}

#endif

}  // namespace

Idct::Function QuickIdct() {
#ifdef TFPICPAC_X86
  if (UseAvx2()) return ForEachPair<8, TransformTwo>;
#endif
  return ForEachBlock<8, 8, Transform>;
}

}  // namespace tfpicpac::jpeg
