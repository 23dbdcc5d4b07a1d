#include "ops/codecs/jpeg/idct.h"

#include <algorithm>
#include <cstring>

#include "ops/common/intrinsics.h"

namespace tfpicpac::jpeg {
namespace {

// libjpeg's accurate transform (Loeffler, Ligtenberg and Moschytz's factorisation, in 13-bit fixed point)
// rounds only at the end of each pass, so a pass equals a product with an integer matrix. These are its first
// four rows; the others mirror them, with odd frequencies negated. Rounded cosines would differ by 1 in
// places.
constexpr int kBasis[4][8] = {{8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260},
                              {8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436},
                              {8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633},
                              {8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363}};

// What `frequency` adds to output `i` of `size`. A smaller transform's cosines are among those of the full
// one.
constexpr int Weight(int size, int i, int frequency) {
  if (frequency >= size) return 0;
  return i < 4 ? kBasis[i][frequency * 8 / size] : kBasis[7 - i][frequency] * (frequency % 2 ? -1 : 1);
}

template <int kSize>
constexpr auto kWeights = [] {
  std::array<std::array<int16_t, 8>, kSize> weights{};
  for (int i = 0; i < kSize; ++i) {
    for (int frequency = 0; frequency < 8; ++frequency) weights[i][frequency] = Weight(kSize, i, frequency);
  }
  return weights;
}();

// Wraps and saturates where the AVX2 code does, so that even absurd coefficients give the same samples. No
// sum can overflow: a row's weights add up to less than 2^16.
template <int kWidth, int kHeight>
void Transform(int16_t* block, const int16_t* quantizer, uint8_t* out, ptrdiff_t stride) {
  int16_t in[8][8];
  for (int i = 0; i < kBlockSize; ++i) block[i] = static_cast<int16_t>(block[i] * quantizer[i]);
#pragma GCC unroll 64
  for (int i = 0; i < kBlockSize; ++i) in[i % 8][i / 8] = block[Slot(Order::kPaired, i / 8, i % 8)];
  std::fill_n(block, kBlockSize, 0);

  const auto dot = [](const int16_t* a, const int16_t* b) {
    int sum = 0;
#pragma GCC unroll 1  // leaves it to the vectoriser
    for (int i = 0; i < 8; ++i) sum += a[i] * b[i];
    return sum;
  };
  int16_t rows[kHeight][8];
  for (int y = 0; y < kHeight; ++y) {
    for (int u = 0; u < 8; ++u) {
      rows[y][u] =
          std::clamp((dot(kWeights<kHeight>[y].data(), in[u]) + kFirstBias) >> kFirstShift, -32768, 32767);
    }
  }
  for (int y = 0; y < kHeight; ++y, out += stride) {
    for (int x = 0; x < kWidth; ++x) {
      out[x] = std::clamp((dot(kWeights<kWidth>[x].data(), rows[y]) + kSecondBias) >> kSecondShift, 0, 255);
    }
  }
}

#ifdef TFPICPAC_X86
#define TFPICPAC_AVX2_INLINE TFPICPAC_AVX2 __attribute__((always_inline)) inline

// For each of 8 lines, the sum of two frequencies' contributions to output kIndex.
template <int kSize, int kIndex, int kFirst, int kSecond>
TFPICPAC_AVX2_INLINE __m256i Weigh(__m256i pairs) {
  constexpr short a = Weight(kSize, kIndex, kFirst), b = Weight(kSize, kIndex, kSecond);
  return _mm256_madd_epi16(pairs, _mm256_setr_epi16(a, b, a, b, a, b, a, b, a, b, a, b, a, b, a, b));
}

// Output kIndex and its mirror image, given what the even frequencies add to both.
template <int kSize, int kIndex, int kShift>
TFPICPAC_AVX2_INLINE void Butterfly(const __m256i* in, __m256i even, __m256i* out) {
  __m256i odd = Weigh<kSize, kIndex, 1, 3>(in[2]);
  if constexpr (kSize == 8) odd = _mm256_add_epi32(odd, Weigh<8, kIndex, 5, 7>(in[3]));
  out[kIndex] = _mm256_srai_epi32(_mm256_add_epi32(even, odd), kShift);
  out[kSize - 1 - kIndex] = _mm256_srai_epi32(_mm256_sub_epi32(even, odd), kShift);
}

// Transforms 8 lines at once. `in` holds their frequencies in the pairs of Order::kPaired, and `out` gets
// 32-bit values.
template <int kSize, int kShift, int kBias>
TFPICPAC_AVX2_INLINE void Pass(const __m256i* in, __m256i* out) {
  const __m256i bias = _mm256_set1_epi32(kBias);
  const __m256i base = _mm256_add_epi32(Weigh<kSize, 0, 0, 4>(in[0]), bias);
  if constexpr (kSize == 2) {
    Butterfly<2, 0, kShift>(in, base, out);
  } else {
    const __m256i outer = Weigh<kSize, 0, 2, 6>(in[1]);
    Butterfly<kSize, 0, kShift>(in, _mm256_add_epi32(base, outer), out);
    Butterfly<kSize, kSize / 2 - 1, kShift>(in, _mm256_sub_epi32(base, outer), out);
  }
  if constexpr (kSize == 8) {
    const __m256i inner_base = _mm256_add_epi32(Weigh<8, 1, 0, 4>(in[0]), bias),
                  inner = Weigh<8, 1, 2, 6>(in[1]);
    Butterfly<8, 1, kShift>(in, _mm256_add_epi32(inner_base, inner), out);
    Butterfly<8, 2, kShift>(in, _mm256_sub_epi32(inner_base, inner), out);
  }
}

// Turns four rows from the first pass into their pairs of frequencies: (0 4 | 1 3) and (2 6 | 5 7).
TFPICPAC_AVX2_INLINE void PairUp(const __m256i* rows, __m256i* pairs) {
  const __m256 upper = _mm256_castsi256_ps(_mm256_packs_epi32(rows[0], rows[1]));
  const __m256 lower = _mm256_castsi256_ps(_mm256_packs_epi32(rows[2], rows[3]));
  pairs[0] = _mm256_castps_si256(_mm256_shuffle_ps(upper, lower, 0x88));
  pairs[1] = _mm256_castps_si256(_mm256_shuffle_ps(upper, lower, 0xDD));
}

// Turns four columns from the second pass into 8 rows of four bytes.
TFPICPAC_AVX2_INLINE __m256i ToRows(const __m256i* columns) {
  const __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32(columns[0], columns[1]),
                                            _mm256_packs_epi32(columns[2], columns[3]));
  return _mm256_shuffle_epi8(bytes, _mm256_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15,  //
                                                     0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
}

TFPICPAC_AVX2_INLINE void StoreTwoRows(__m128i rows, uint8_t* out, ptrdiff_t stride) {
  _mm_storel_epi64(reinterpret_cast<__m128i*>(out), rows);
  _mm_storeh_pi(reinterpret_cast<__m64*>(out + stride), _mm_castsi128_ps(rows));
}

template <int kWidth, int kHeight>
TFPICPAC_AVX2 inline void TransformAvx2(int16_t* block, const int16_t* quantizer, uint8_t* out,
                                        ptrdiff_t stride) {
  __m256i in[4], rows[8] = {}, columns[8] = {}, top[2], bottom[2];
  for (int i = 0; i < 4; ++i) {
    __m256i* coefficients = reinterpret_cast<__m256i*>(block) + i;
    in[i] = _mm256_mullo_epi16(*coefficients, reinterpret_cast<const __m256i*>(quantizer)[i]);
    *coefficients = _mm256_setzero_si256();
  }
  Pass<kHeight, kFirstShift, kFirstBias>(in, rows);
  PairUp(rows, top);
  PairUp(kHeight == 8 ? rows + 4 : rows, bottom);
  for (int i = 0; i < 2; ++i) {
    in[i] = kHeight == 8 ? _mm256_inserti128_si256(top[i], _mm256_castsi256_si128(bottom[i]), 1) : top[i];
    in[i + 2] = _mm256_permute2x128_si256(top[i], bottom[i], 0x31);
  }
  Pass<kWidth, kSecondShift, kSecondBias>(in, columns);

  const __m256i left = ToRows(columns);
  if constexpr (kWidth == 8) {
    const __m256i right = ToRows(columns + 4);
    const __m256i rows0145 = _mm256_unpacklo_epi32(left, right),
                  rows2367 = _mm256_unpackhi_epi32(left, right);
    StoreTwoRows(_mm256_castsi256_si128(rows0145), out, stride);
    StoreTwoRows(_mm256_castsi256_si128(rows2367), out + 2 * stride, stride);
    if constexpr (kHeight == 8) {
      StoreTwoRows(_mm256_extracti128_si256(rows0145, 1), out + 4 * stride, stride);
      StoreTwoRows(_mm256_extracti128_si256(rows2367, 1), out + 6 * stride, stride);
    }
  } else {
    for (int y = 0; y < kHeight; ++y) {
      const int32_t row = reinterpret_cast<__v8si>(left)[y];
      std::memcpy(out + y * stride, &row, kWidth);
    }
  }
}

template <int kWidth, int kHeight>
TFPICPAC_AVX2 __attribute__((flatten)) void ForEachBlockAvx2(const Idct::Layout& layout, int16_t* mcus,
                                                             int count, uint8_t* out, ptrdiff_t stride) {
  ForEachBlock<kWidth, kHeight, TransformAvx2<kWidth, kHeight>>(layout, mcus, count, out, stride);
}
#endif

template <int kWidth, int kHeight>
Idct::Function Choose() {
#ifdef TFPICPAC_X86
  if (UseAvx2()) return ForEachBlockAvx2<kWidth, kHeight>;
#endif
  return ForEachBlock<kWidth, kHeight, Transform<kWidth, kHeight>>;
}

// Those in this file: the exact one, and the oblongs of chroma that is subsampled one way only.
Idct::Function ChoosePaired(int width, int height) {
  if (width == 8) return height == 8 ? Choose<8, 8>() : Choose<8, 4>();
  if (width == 4) return height == 8 ? Choose<4, 8>() : Choose<4, 2>();
  return Choose<2, 4>();
}

}  // namespace

Idct::Idct(const Header& header, const Component& component, int width, int height, bool exact) {
  kept_ = {Order::kByColumns, static_cast<uint8_t>(width), static_cast<uint8_t>(height)};
  int scale = 1;
  if (width == 8 && height == 8 && !exact) {
    function_ = QuickIdct();
    scale = kQuickQuantizerScale;
  } else if (width <= 2 && height <= 2) {
    function_ = TinyIdct(width, height);
  } else if (width == 4 && height == 4) {
    function_ = FourByFourIdct();
    kept_.order = Order::kCorner;
  } else {
    function_ = ChoosePaired(width, height);
    kept_.order = Order::kPaired;
  }

  layout_.first_block = component.first_block;
  layout_.blocks_x = component.blocks_x;
  layout_.blocks_y = component.blocks_y;
  layout_.mcu_blocks = header.mcu_blocks;
  const uint8_t* values = Data(component.quantizer);
  const bool wide = component.quantizer.size() > kBlockSize;
  const Kept kept = kept_;
  for (int i = 0; i < kBlockSize; ++i) {
    const int slot = kept.SlotAt(i);
    if (slot >= 0)
      layout_.quantizer[slot] = scale * (wide ? values[2 * i] << 8 | values[2 * i + 1] : values[i]);
  }
}

}  // namespace tfpicpac::jpeg
