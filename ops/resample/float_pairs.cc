#include "ops/resample/float_pairs.h"

#include "ops/common/bytes.h"
#include "ops/common/intrinsics.h"

namespace tfpicpac {

#ifdef TFPICPAC_X86
namespace {

// A value of weight 0 counts for nothing, even if it is NaN.
TFPICPAC_AVX2 inline __m256 Blend(__m256 left, __m256 right, const Taps& taps, int x) {
  const __m256 first = _mm256_loadu_ps(taps.weights + x),
               second = _mm256_loadu_ps(taps.weights + taps.stride + x);
  const __m256 zero = _mm256_setzero_ps();
  return zero + _mm256_and_ps(left * first, _mm256_cmp_ps(first, zero, _CMP_NEQ_UQ)) +
         _mm256_and_ps(right * second, _mm256_cmp_ps(second, zero, _CMP_NEQ_UQ));
}

TFPICPAC_AVX2 void BlendOne(const float* row, const Taps taps, float* out) {
  for (int x = 0; x < taps.stride; x += 8) {
    const auto pair = [&](int i) { return Load<double>(row + taps.start[x + i]); };
    const __m256 a = _mm256_castpd_ps(_mm256_setr_pd(pair(0), pair(1), pair(4), pair(5)));
    const __m256 b = _mm256_castpd_ps(_mm256_setr_pd(pair(2), pair(3), pair(6), pair(7)));
    _mm256_storeu_ps(out + x, Blend(_mm256_shuffle_ps(a, b, 0x88), _mm256_shuffle_ps(a, b, 0xDD), taps, x));
  }
}

// The three channels of the eight pixels that `starts` names.
TFPICPAC_AVX2 inline void LoadPixels(const float* row, const int32_t* starts, __m256 channels[3]) {
  __m256 pixels[4];
  for (int i = 0; i < 4; ++i) {
    pixels[i] = _mm256_loadu2_m128(row + ptrdiff_t{3} * starts[i + 4], row + ptrdiff_t{3} * starts[i]);
  }
  const __m256 a = _mm256_unpacklo_ps(pixels[0], pixels[1]), b = _mm256_unpacklo_ps(pixels[2], pixels[3]);
  channels[0] = _mm256_shuffle_ps(a, b, 0x44);
  channels[1] = _mm256_shuffle_ps(a, b, 0xEE);
  channels[2] = _mm256_shuffle_ps(_mm256_unpackhi_ps(pixels[0], pixels[1]),
                                  _mm256_unpackhi_ps(pixels[2], pixels[3]), 0x44);
}

TFPICPAC_AVX2 void BlendThree(const float* row, const Taps taps, const Pixels* planes, int y) {
  float* const out[] = {planes[0].Row<float>(y), planes[1].Row<float>(y), planes[2].Row<float>(y)};
  for (int x = 0; x < taps.stride; x += 8) {
    __m256 left[3], right[3];
    LoadPixels(row, taps.start + x, left);
    LoadPixels(row + 3, taps.start + x, right);
    for (int c = 0; c < 3; ++c) _mm256_storeu_ps(out[c] + x, Blend(left[c], right[c], taps, x));
  }
}

}  // namespace

bool BlendFloatPairs(const float* row, int channels, const Taps& taps, const Pixels* planes, int y) {
  if (taps.taps != 2 || (channels != 1 && channels != 3) || !UseAvx2()) return false;
  channels == 1 ? BlendOne(row, taps, planes[0].Row<float>(y)) : BlendThree(row, taps, planes, y);
  return true;
}
#else
bool BlendFloatPairs(const float*, int, const Taps&, const Pixels*, int) { return false; }
#endif

}  // namespace tfpicpac
