#include "ops/pixels/rgb.h"

#include <algorithm>

#include "ops/common/intrinsics.h"

namespace tfpicpac {
namespace {

// T is a float or a vector of them, so that both paths round alike. The results are not yet clamped.
template <typename T>
__attribute__((always_inline)) inline void FromYcbcr(T (&v)[3]) {
  const T y = v[0], cb = v[1] - 128.f, cr = v[2] - 128.f;
  v[0] = y + 1.402f * cr, v[1] = y - 0.344136f * cb - 0.714136f * cr, v[2] = y + 1.772f * cb;
}

void Fetch(const ByteRows& from, size_t x, float (&v)[3]) {
  for (int c = 0; c < 3; ++c) v[c] = from.rows[c][x];
  if (!from.ycbcr) return;
  FromYcbcr(v);
  for (float& value : v) value = std::min(std::max(0.f, value), 255.f);
}

void Fetch(const FloatRows& from, size_t x, float (&v)[3]) {
  for (int c = 0; c < 3; ++c) v[c] = from.values[c * from.spacing + x];
}

#ifdef TFPICPAC_X86

TFPICPAC_AVX2 inline void Fetch(const ByteRows& from, size_t x, __m256 (&v)[3]) {
  for (int c = 0; c < 3; ++c) {
    const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(from.rows[c] + x));
    v[c] = _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(bytes));
  }
  if (!from.ycbcr) return;
  FromYcbcr(v);
  for (__m256& value : v) value = _mm256_min_ps(_mm256_max_ps(value, __m256{}), _mm256_set1_ps(255));
}

TFPICPAC_AVX2 inline void Fetch(const FloatRows& from, size_t x, __m256 (&v)[3]) {
  for (int c = 0; c < 3; ++c) v[c] = _mm256_loadu_ps(from.values + c * from.spacing + x);
}

TFPICPAC_AVX2 void WidenAvx2(const ByteRows& given, size_t count, float* to, size_t spacing) {
  const ByteRows from = given;  // a copy, which no store can change
  for (size_t x = 0; x < count; x += 8) {
    __m256 v[3];
    Fetch(from, x, v);
    for (int c = 0; c < 3; ++c) _mm256_storeu_ps(to + c * spacing + x, v[c]);
  }
}

template <bool kBypass, typename Rows>
TFPICPAC_AVX2 void InterleaveAvx2(const Rows& given, const Standard* standards, size_t count, float* to) {
  const Rows from = given;
  const Standard terms[3] = {standards[0], standards[1], standards[2]};
  for (size_t x = 0; x < count; x += 8, to += 24) {
    __m256 v[3];
    Fetch(from, x, v);
    for (int c = 0; c < 3; ++c) v[c] = (v[c] - terms[c].mean) * terms[c].factor;
    // Within each half: these shuffles put every value in its final place, and blends pick the channels.
    const __m256 r = _mm256_permute_ps(v[0], _MM_SHUFFLE(1, 2, 3, 0));
    const __m256 g = _mm256_permute_ps(v[1], _MM_SHUFFLE(2, 3, 0, 1));
    const __m256 b = _mm256_permute_ps(v[2], _MM_SHUFFLE(3, 0, 1, 2));
    const __m256 first = _mm256_blend_ps(_mm256_blend_ps(r, g, 0x22), b, 0x44);
    const __m256 second = _mm256_blend_ps(_mm256_blend_ps(g, b, 0x22), r, 0x44);
    const __m256 third = _mm256_blend_ps(_mm256_blend_ps(b, r, 0x22), g, 0x44);
    const __m256 out[3] = {_mm256_permute2f128_ps(first, second, 0x20), _mm256_blend_ps(third, first, 0xF0),
                           _mm256_permute2f128_ps(second, third, 0x31)};
    for (int k = 0; k < 3; ++k) {
      kBypass ? _mm256_stream_ps(to + 8 * k, out[k]) : _mm256_storeu_ps(to + 8 * k, out[k]);
    }
  }
}

#endif

template <typename Rows>
void InterleaveRows(const Rows& from, const Standard* standards, size_t count, float* to,
                    [[maybe_unused]] bool bypass) {
  size_t x = 0;
#ifdef TFPICPAC_X86
  if (UseAvx2()) {
    x = count / 8 * 8;
    bypass &= x == count && reinterpret_cast<uintptr_t>(to) % sizeof(__m256) == 0;
    (bypass ? InterleaveAvx2<true, Rows> : InterleaveAvx2<false, Rows>)(from, standards, x, to);
  }
#endif
  for (; x < count; ++x) {
    float v[3];
    Fetch(from, x, v);
    for (int c = 0; c < 3; ++c) to[3 * x + c] = (v[c] - standards[c].mean) * standards[c].factor;
  }
}

}  // namespace

void WidenThree(const ByteRows& from, size_t count, float* __restrict to, size_t spacing) {
#ifdef TFPICPAC_X86
  if (UseAvx2()) return WidenAvx2(from, count, to, spacing);
#endif
  for (size_t x = 0; x < count; ++x) {
    float v[3];
    Fetch(from, x, v);
    for (int c = 0; c < 3; ++c) to[c * spacing + x] = v[c];
  }
}

void InterleaveThree(const ByteRows& from, const Standard standards[3], size_t count, float* to,
                     bool bypass) {
  InterleaveRows(from, standards, count, to, bypass);
}

void InterleaveThree(const FloatRows& from, const Standard standards[3], size_t count, float* to,
                     bool bypass) {
  InterleaveRows(from, standards, count, to, bypass);
}

void FinishBypassing() {
#ifdef TFPICPAC_X86
  _mm_sfence();
#endif
}

}  // namespace tfpicpac
