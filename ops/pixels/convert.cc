#include "ops/pixels/convert.h"

#include <algorithm>
#include <cmath>

#include "ops/common/bytes.h"
#include "ops/common/intrinsics.h"

namespace tfpicpac {
namespace {

constexpr float kLargestHalf = 65504;

// Adding 2^23 leaves the rounded integer in the low bits of the mantissa.
template <typename T>
T Round(float value, float most) {
  const float shifted = std::min(std::max(0.f, value), most) + 0x1p23f;
  return static_cast<T>(Load<uint32_t>(&shifted));
}

uint16_t ToHalf(float value) {
  const uint16_t sign = Load<uint32_t>(&value) >> 16 & 0x8000;
  if (std::isnan(value)) return sign | 0x7E00;
  const float magnitude = std::min(std::abs(value), kLargestHalf);
  if (magnitude < 0x1p-14f) return sign | Round<uint16_t>(magnitude * 0x1p24f, 1024);  // subnormal
  const uint32_t bits = Load<uint32_t>(&magnitude) - ((127 - 15) << 23);
  return sign | (bits + 0xFFF + (bits >> 13 & 1)) >> 13;
}

uint16_t ToBfloat(float value) {
  const uint32_t bits = Load<uint32_t>(&value);
  return value != value ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

template <typename T, typename Function>
void Map(const float* from, size_t count, void* to, Function function) {
  Vectorized([=] {
    T* __restrict out = static_cast<T*>(to);
    for (size_t i = 0; i < count; ++i) out[i] = function(from[i]);
  });
}

#ifdef TFPICPAC_X86
// Each returns how many values it has done.

TFPICPAC_AVX2 size_t WidenAvx2(const uint8_t* from, size_t count, float* to) {
  for (size_t i = 0; i < count; i += 8) {
    const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(from + i));
    _mm256_storeu_ps(to + i, _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(bytes)));
  }
  return count;
}

TFPICPAC_AVX2 size_t ToHalvesAvx2(const float* from, size_t count, uint16_t* to) {
  const __m256 most = _mm256_set1_ps(kLargestHalf), least = _mm256_set1_ps(-kLargestHalf);
  for (size_t i = 0; i + 8 <= count; i += 8) {
    const __m256 values = _mm256_max_ps(least, _mm256_min_ps(most, _mm256_loadu_ps(from + i)));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to + i), _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
  }
  return count / 8 * 8;
}

TFPICPAC_AVX2 size_t ToBytesAvx2(const float* from, size_t count, uint8_t* to) {
  for (size_t i = 0; i + 32 <= count; i += 32) {
    // The packs saturate. NaN and all that is too low convert to the lowest integer, and so end as 0.
    __m256i whole[4];
    for (int k = 0; k < 4; ++k) {
      whole[k] = _mm256_cvtps_epi32(_mm256_min_ps(_mm256_set1_ps(255), _mm256_loadu_ps(from + i + 8 * k)));
    }
    const __m256i bytes =
        _mm256_packus_epi16(_mm256_packs_epi32(whole[0], whole[1]), _mm256_packs_epi32(whole[2], whole[3]));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to + i),
                        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
  }
  return count / 32 * 32;
}
#endif

}  // namespace

void Widen(const uint8_t* from, size_t count, float* to) {
  size_t done = 0;
#ifdef TFPICPAC_X86
  if (UseAvx2()) done = WidenAvx2(from, count, to);
#endif
  std::copy(from + done, from + count, to + done);
}

void Convert(const float* from, size_t count, DType type, void* to) {
  switch (type) {
    case DType::kUint8: {
      size_t done = 0;
#ifdef TFPICPAC_X86
      if (UseAvx2()) done = ToBytesAvx2(from, count, static_cast<uint8_t*>(to));
#endif
      std::transform(from + done, from + count, static_cast<uint8_t*>(to) + done,
                     [](float v) { return Round<uint8_t>(v, 255); });
      return;
    }
    case DType::kUint16:
      return Map<uint16_t>(from, count, to, [](float v) { return Round<uint16_t>(v, 65535); });
    case DType::kBfloat16:
      return Map<uint16_t>(from, count, to, [](float v) { return ToBfloat(v); });
    case DType::kFloat16: {
      size_t done = 0;
#ifdef TFPICPAC_X86
      if (UseAvx2()) done = ToHalvesAvx2(from, count, static_cast<uint16_t*>(to));
#endif
      std::transform(from + done, from + count, static_cast<uint16_t*>(to) + done, ToHalf);
      return;
    }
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
