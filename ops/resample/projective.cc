#include "ops/resample/projective.h"

#include <algorithm>
#include <cmath>

#include "ops/common/simd.h"

namespace tfpicpac {
namespace {

constexpr int kBits = 8;  // of a position's fraction, for 8-bit planes
constexpr int kOne = 1 << kBits;

// Where one output row falls along one axis of the input: between sample `index` and the next.
struct Positions {
  int32_t* index;
  float* fraction;
};

// Calls `use` with the function that brings a coordinate, on which samples are at integers, back towards the
// image.
template <typename Use>
void WithBorder(Border border, int extent, Use use) {
  if (border == Border::kConstant || border == Border::kEdge || extent == 1)
    return use([](float v) { return v; });
  const float shift = border == Border::kSymmetric ? 0.5f : 0, span = extent - 1 + 2 * shift;
  use([=](float v) {
    const float distance = std::min(1e9f, std::abs(v + shift));
    const float phase = distance - 2 * span * static_cast<float>(static_cast<int>(distance / (2 * span)));
    return span - std::abs(phase - span) - shift;
  });
}

void Locate(const Matrix& to_input, int axis, int y, int count, int extent, bool nearest, Border border,
            Positions out) {
  const auto& m = to_input.m;
  const float v0 = m[axis][0] * 0.5 + m[axis][1] * (y + 0.5) + m[axis][2], dv = m[axis][0];
  const float w0 = m[2][0] * 0.5 + m[2][1] * (y + 0.5) + m[2][2], dw = m[2][0];
  WithBorder(border, extent, [&](auto wrap) {
    Vectorized([=, last = float(extent - 1), rounding = nearest ? 0.5f : 0, keep = nearest ? 0.f : 1.f] {
      for (int x = 0; x < count; ++x) {
        // In this order, min and max also turn the NaN at a perspective's horizon into a valid position.
        const float v = std::min(std::max(0.f, wrap((v0 + dv * x) / (w0 + dw * x) - 0.5f) + rounding), last);
        out.index[x] = std::min(static_cast<int32_t>(v), extent - 1);
        out.fraction[x] = (v - static_cast<float>(out.index[x])) * keep;
      }
    });
  });
}

#ifdef TFPICPAC_X86
TFPICPAC_AVX2 inline __m256i FixedFraction(const float* fraction) {
  const __m256 scaled = _mm256_mul_ps(_mm256_loadu_ps(fraction), _mm256_set1_ps(kOne));
  return _mm256_cvttps_epi32(_mm256_add_ps(scaled, _mm256_set1_ps(0.5f)));
}

// One gather fetches a sample and its right neighbour. Past the last column that neighbour has weight 0.
TFPICPAC_AVX2 void BlendBytesAvx2(const Planes& from, Positions xs, Positions ys, int count, const Planes& to,
                                  int y) {
  const __m256i stride = _mm256_set1_epi32(from[0].stride), last = _mm256_set1_epi32(from[0].height - 1);
  const __m256i one = _mm256_set1_epi32(kOne), half = _mm256_set1_epi32(kOne * kOne / 2);
  const __m256i widen = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, -128, 1, -128, 4, -128, 5, -128, 8, -128, 9, -128, 12, -128, 13, -128));
  const __m256i narrow = _mm256_set1_epi32(0x0E0A0602);  // byte 2 of each sum
  const size_t channels = from.size();
  for (int x = 0; x < count; x += 8) {
    const __m256i row = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(ys.index + x));
    const __m256i column = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(xs.index + x));
    const __m256i upper = _mm256_add_epi32(_mm256_mullo_epi32(row, stride), column);
    const __m256i lower = _mm256_add_epi32(upper, _mm256_and_si256(stride, _mm256_cmpgt_epi32(last, row)));
    const __m256i fx = FixedFraction(xs.fraction + x), fy = FixedFraction(ys.fraction + x);
    const __m256i weights = _mm256_or_si256(_mm256_sub_epi32(one, fx), _mm256_slli_epi32(fx, 16));
    for (size_t c = 0; c < channels; ++c) {
      const int* base = reinterpret_cast<const int*>(from[c].data);
      const __m256i a =
          _mm256_madd_epi16(_mm256_shuffle_epi8(_mm256_i32gather_epi32(base, upper, 1), widen), weights);
      const __m256i b =
          _mm256_madd_epi16(_mm256_shuffle_epi8(_mm256_i32gather_epi32(base, lower, 1), widen), weights);
      const __m256i sum = _mm256_add_epi32(_mm256_add_epi32(_mm256_slli_epi32(a, kBits), half),
                                           _mm256_mullo_epi32(_mm256_sub_epi32(b, a), fy));
      const __m256i bytes = _mm256_shuffle_epi8(sum, narrow);
      _mm_storel_epi64(reinterpret_cast<__m128i*>(to[c].Row(y) + x),
                       _mm_unpacklo_epi32(_mm256_castsi256_si128(bytes), _mm256_extracti128_si256(bytes, 1)));
    }
  }
}
#endif

void BlendBytes(const Pixels from, Positions xs, Positions ys, int count, uint8_t* to) {
  for (int x = 0; x < count; ++x) {
    const uint8_t* upper = from.Row(ys.index[x]) + xs.index[x];
    const uint8_t* lower = upper + (ys.index[x] < from.height - 1 ? from.stride : 0);
    const int fx = static_cast<int>(xs.fraction[x] * kOne + 0.5f),
              fy = static_cast<int>(ys.fraction[x] * kOne + 0.5f);
    const int a = upper[0] * (kOne - fx) + upper[1] * fx, b = lower[0] * (kOne - fx) + lower[1] * fx;
    to[x] = static_cast<uint8_t>((a * kOne + (b - a) * fy + kOne * kOne / 2) >> 2 * kBits);
  }
}

void BlendFloats(const Pixels from, Positions xs, Positions ys, int count, float* to) {
  // A neighbour of weight 0 is not read: it may be outside, or NaN.
  const auto along = [](const float* at, float f) { return f > 0 ? at[0] + (at[1] - at[0]) * f : at[0]; };
  for (int x = 0; x < count; ++x) {
    const float fx = xs.fraction[x], fy = ys.fraction[x];
    const float a = along(from.Row<float>(ys.index[x]) + xs.index[x], fx);
    to[x] = fy > 0 ? a + (along(from.Row<float>(ys.index[x] + 1) + xs.index[x], fx) - a) * fy : a;
  }
}

void BlendRow(const Planes& from, Positions xs, Positions ys, const Planes& to, int y) {
  const bool bytes = from[0].depth == Depth::kU8;
#ifdef TFPICPAC_X86
  if (bytes && UseAvx2() && from[0].stride * from[0].height <= INT32_MAX) {
    return BlendBytesAvx2(from, xs, ys, to[0].width, to, y);
  }
#endif
  for (size_t c = 0; c < from.size(); ++c) {
    if (bytes) {
      BlendBytes(from[c], xs, ys, to[c].width, to[c].Row(y));
    } else {
      BlendFloats(from[c], xs, ys, to[c].width, to[c].Row<float>(y));
    }
  }
}

}  // namespace

Planes SampleProjectively(const Planes& planes, const Matrix& to_input, Size size, bool nearest,
                          Border border, Arena& arena) {
  Planes out;
  for (const Pixels& plane : planes) out.push_back(AllocatePlane(arena, size, plane.depth));
  const int padded = (size.width + 7) / 8 * 8;
  const Positions xs{arena.Allocate<int32_t>(padded), arena.Allocate<float>(padded)};
  const Positions ys{arena.Allocate<int32_t>(padded), arena.Allocate<float>(padded)};
  for (int y = 0; y < size.height; ++y) {
    Locate(to_input, 0, y, padded, planes[0].width, nearest, border, xs);
    Locate(to_input, 1, y, padded, planes[0].height, nearest, border, ys);
    BlendRow(planes, xs, ys, out, y);
  }
  return out;
}

}  // namespace tfpicpac
