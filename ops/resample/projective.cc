// Sampling planes through any matrix.
#include <algorithm>
#include <cmath>
#include <type_traits>

#include "ops/common/bytes.h"
#include "ops/common/intrinsics.h"
#include "ops/resample/resampling.h"

namespace tfpicpac {
namespace {

constexpr int kBits = 7;  // of a position's fraction, for 8-bit planes; a weight then fits a byte
constexpr int kOne = 1 << kBits;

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

// Where one output row falls along one axis of the input.
void Locate(const Matrix& to_input, int axis, int y, int count, float* out) {
  const auto& m = to_input.m;
  const float v0 = m[axis][0] * 0.5 + m[axis][1] * (y + 0.5) + m[axis][2], dv = m[axis][0];
  const float w0 = m[2][0] * 0.5 + m[2][1] * (y + 0.5) + m[2][2], dw = m[2][0];
  Vectorized([=, divides = w0 != 1 || dw != 0] {
    if (divides) {
      for (int x = 0; x < count; ++x) out[x] = (v0 + dv * x) / (w0 + dw * x);
    } else {
      for (int x = 0; x < count; ++x) out[x] = v0 + dv * x;
    }
  });
}

// Turns coordinates along one axis of the input into positions from 0 to its last sample.
void Confine(float* at, int count, int extent, bool nearest, Border border) {
  WithBorder(border, extent, [&](auto wrap) {
    Vectorized([=, last = float(extent - 1)] {
      // In this order, min and max also turn the NaN at a perspective's horizon into a valid position.
      for (int x = 0; x < count; ++x) at[x] = std::min(std::max(0.f, wrap(at[x] - 0.5f)), last);
      if (nearest) {
        for (int x = 0; x < count; ++x) at[x] = std::min(float(static_cast<int32_t>(at[x] + 0.5f)), last);
      }
    });
  });
}

template <typename T>
void BlendBytes(const Pixels from, const float* xs, const float* ys, int count, T* to) {
  const auto fixed = [](float v, int extent) {
    return std::min(static_cast<int64_t>(v * kOne + 0.5f), int64_t{extent - 1} * kOne);
  };
  for (int x = 0; x < count; ++x) {
    const int64_t column = fixed(xs[x], from.width), row = fixed(ys[x], from.height);
    const int fx = column % kOne, fy = row % kOne;
    const uint8_t* upper = from.Row(row / kOne) + column / kOne;
    const uint8_t* lower = upper + (fy ? from.stride : 0);
    const int a = upper[0] * (kOne - fx) + upper[1] * fx, b = lower[0] * (kOne - fx) + lower[1] * fx;
    const int sum = a + (((b - a) * fy + kOne / 2) >> kBits);
    to[x] = std::is_same_v<T, float> ? T(sum * (1.f / kOne)) : T((sum + kOne / 2) >> kBits);
  }
}

void BlendFloats(const Pixels from, const float* xs, const float* ys, int count, float* to) {
  // A neighbour of weight 0 is not read: it may be outside, or NaN.
  const auto along = [](const float* at, float f) { return f > 0 ? at[0] + (at[1] - at[0]) * f : at[0]; };
  for (int x = 0; x < count; ++x) {
    const int column = std::min(static_cast<int>(xs[x]), from.width - 1);
    const int row = std::min(static_cast<int>(ys[x]), from.height - 1);
    const float fx = column < from.width - 1 ? xs[x] - column : 0,
                fy = row < from.height - 1 ? ys[x] - row : 0;
    const float a = along(from.Row<float>(row) + column, fx);
    to[x] = fy > 0 ? a + (along(from.Row<float>(row + 1) + column, fx) - a) * fy : a;
  }
}

#ifdef TFPICPAC_X86

// BlendBytes for up to four planes at once. They are first interleaved, so that two plain loads fetch all
// that an output pixel needs. That is four times as fast as gathering from each plane.
class PackedBlender {
 public:
  static constexpr size_t kMostPlanes = 4;

  // Positions must be exact in a float, and offsets fit 31 bits.
  static bool Takes(const Planes& planes) {
    return UseAvx2() && planes.size() <= kMostPlanes && planes[0].depth == Depth::kU8 &&
           std::max(planes[0].width, planes[0].height) <= 1 << 14;
  }

  TFPICPAC_AVX2 PackedBlender(const Planes& planes, int count, Arena& arena)
      : count_(count),
        stride_(planes[0].width),
        // The neighbours past the last column and row are read, with weight 0.
        packed_(arena.Allocate<uint32_t>(size_t(stride_) * (planes[0].height + 1))),
        offsets_(arena.Allocate<uint32_t>(count)),
        weights_(arena.Allocate<uint32_t>(count)),
        unused_(arena.Allocate<uint8_t>(count)) {
    for (int y = 0, width = stride_; y < planes[0].height; ++y) {
      const uint8_t* in[kMostPlanes];
      for (size_t c = 0; c < kMostPlanes; ++c) in[c] = planes[std::min(c, planes.size() - 1)].Row(y);
      uint32_t* __restrict out = packed_ + size_t(y) * width;
      // Values are made signed, since the multiply takes one signed operand and a weight may be 128.
#pragma GCC ivdep
      for (int x = 0; x < width; ++x) {
        out[x] = (in[0][x] | in[1][x] << 8 | in[2][x] << 16 | uint32_t{in[3][x]} << 24) ^ 0x80808080;
      }
    }
  }

  TFPICPAC_AVX2 void Blend(const float* xs, const float* ys, const Planes& to, int y) const {
    const int count = count_, stride = stride_;
    const uint32_t* const packed = packed_;
    uint32_t *const offsets = offsets_, *const weights = weights_;
#pragma GCC ivdep
    for (int x = 0; x < count; ++x) {
      const int column = static_cast<int>(xs[x] * kOne + 0.5f), row = static_cast<int>(ys[x] * kOne + 0.5f);
      const uint32_t fx = column & (kOne - 1), fy = row & (kOne - 1);
      offsets[x] = (row >> kBits) * stride + (column >> kBits);
      weights[x] = (kOne - fx) | fx << 8 | fy << (31 - kBits);
    }
    if (to[0].depth == Depth::kF32) return BlendUnrounded(to, y);
    uint8_t* out[kMostPlanes];
    for (size_t c = 0; c < kMostPlanes; ++c) out[c] = c < to.size() ? to[c].Row(y) : unused_;
    for (int x = 0; x < count; x += 8) {
      const __m256i both = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(weights + x));
      const __m256i pixels = _mm256_packs_epi16(Round(BlendFour<0>(packed, stride, offsets + x, both)),
                                                Round(BlendFour<2>(packed, stride, offsets + x, both)));
      const __m256i fours = _mm256_shuffle_epi8(pixels ^ _mm256_set1_epi8(-128),
                                                Halves(0x0D090501'0C080400, 0x0F0B0703'0E0A0602));
      const __m128i left = _mm256_castsi256_si128(fours), right = _mm256_extracti128_si256(fours, 1);
      const __m128i eights[2] = {_mm_unpacklo_epi32(left, right), _mm_unpackhi_epi32(left, right)};
      for (int k = 0; k < 2; ++k) {
        _mm_storeu_si64(out[2 * k] + x, eights[k]);
        _mm_storeh_pi(reinterpret_cast<__m64*>(out[2 * k + 1] + x), _mm_castsi128_ps(eights[k]));
      }
    }
  }

 private:
  TFPICPAC_AVX2 void BlendUnrounded(const Planes& to, int y) const {
    const __m256i middle = _mm256_set1_epi16(128 * kOne), zero = _mm256_setzero_si256();
    const size_t channels = to.size();
    float* out[kMostPlanes] = {};
    for (size_t c = 0; c < channels; ++c) out[c] = to[c].Row<float>(y);
    const uint32_t *const packed = packed_, *const offsets = offsets_, *const weights = weights_;
    for (int x = 0, count = count_, stride = stride_; x < count; x += 8) {
      const __m256i both = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(weights + x));
      const __m256i a = _mm256_add_epi16(BlendFour<0>(packed, stride, offsets + x, both), middle);
      const __m256i b = _mm256_add_epi16(BlendFour<2>(packed, stride, offsets + x, both), middle);
      const __m256i even = _mm256_unpacklo_epi16(a, b), odd = _mm256_unpackhi_epi16(a, b);
      const __m256i twos[2] = {_mm256_unpacklo_epi16(even, odd), _mm256_unpackhi_epi16(even, odd)};
      for (size_t c = 0; c < kMostPlanes; ++c) {
        const __m256i sums =
            c % 2 ? _mm256_unpackhi_epi16(twos[c / 2], zero) : _mm256_unpacklo_epi16(twos[c / 2], zero);
        if (c < channels) _mm256_storeu_ps(out[c] + x, _mm256_cvtepi32_ps(sums) * (1.f / kOne));
      }
    }
  }

  TFPICPAC_AVX2 static __m256i Round(__m256i sums) {
    return _mm256_mulhrs_epi16(sums, _mm256_set1_epi16(1 << (15 - kBits)));
  }

  TFPICPAC_AVX2 static __m256i Halves(int64_t low, int64_t high) {
    return _mm256_setr_epi64x(low, high, low, high);
  }

  // Outputs kFirst and kFirst + 1 of each half of eight, as four 16-bit values each with kBits of fraction.
  template <int kFirst>
  TFPICPAC_AVX2 static __m256i BlendFour(const uint32_t* packed, int stride, const uint32_t* offsets,
                                         __m256i weights) {
    constexpr int64_t kEachByte = 0x01010101'01010101,
                      kLowWord = 0x01000100'01000100 + 4 * kFirst * kEachByte;
    const __m256i across = _mm256_shuffle_epi8(weights, Halves(kLowWord, kLowWord + 4 * kEachByte));
    const __m256i down =
        _mm256_shuffle_epi8(weights, Halves(kLowWord + 2 * kEachByte, kLowWord + 6 * kEachByte));
    __m256i rows[2];
    for (int r = 0; r < 2; ++r) {
      const auto pair = [&](int i) { return Load<int64_t>(packed + r * stride + offsets[kFirst + i]); };
      const __m256i pairs = _mm256_setr_epi64x(pair(0), pair(1), pair(4), pair(5));
      const __m256i by_channel = _mm256_shuffle_epi8(pairs, Halves(0x07030602'05010400, 0x0F0B0E0A'0D090C08));
      rows[r] = _mm256_maddubs_epi16(across, by_channel);
    }
    return _mm256_add_epi16(rows[0], _mm256_mulhrs_epi16(_mm256_sub_epi16(rows[1], rows[0]), down));
  }

  int count_, stride_;
  uint32_t *packed_, *offsets_, *weights_;
  uint8_t* unused_;  // where the planes that are not there go
};

#endif

}  // namespace

Planes SampleProjectively(const Planes& planes, const Matrix& to_input, Size size, bool nearest,
                          Border border, Arena& arena, bool unrounded) {
  const auto locate = [&](int y, float* xs, float* ys) {
    Locate(to_input, 0, y, size.width, xs);
    Locate(to_input, 1, y, size.width, ys);
  };
  return SampleAt(planes, locate, size, nearest, border, arena, unrounded);
}

Planes SampleAt(const Planes& planes, const RowLocator& locate, Size size, bool nearest, Border border,
                Arena& arena, bool unrounded) {
  Planes out;
  for (const Pixels& plane : planes)
    out.push_back(AllocatePlane(arena, size, unrounded ? Depth::kF32 : plane.depth));
  const int padded = (size.width + 7) / 8 * 8;
  float *xs = arena.Allocate<float>(padded), *ys = arena.Allocate<float>(padded);
  std::fill(xs + size.width, xs + padded, 0.f);
  std::fill(ys + size.width, ys + padded, 0.f);
  const auto for_each_row = [&](auto blend) {
    for (int y = 0; y < size.height; ++y) {
      locate(y, xs, ys);
      Confine(xs, size.width, planes[0].width, nearest, border);
      Confine(ys, size.width, planes[0].height, nearest, border);
      blend(y);
    }
    return out;
  };
#ifdef TFPICPAC_X86
  if (PackedBlender::Takes(planes)) {
    return for_each_row(
        [&, blender = PackedBlender(planes, padded, arena)](int y) { blender.Blend(xs, ys, out, y); });
  }
#endif
  return for_each_row([&](int y) {
    for (size_t c = 0; c < planes.size(); ++c) {
      planes[c].depth != Depth::kU8 ? BlendFloats(planes[c], xs, ys, size.width, out[c].Row<float>(y))
      : unrounded                   ? BlendBytes(planes[c], xs, ys, size.width, out[c].Row<float>(y))
                                    : BlendBytes(planes[c], xs, ys, size.width, out[c].Row(y));
    }
  });
}

}  // namespace tfpicpac
