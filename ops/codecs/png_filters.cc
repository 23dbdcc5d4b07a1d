// A filtered byte depends on its neighbours to the left, above and above left, so a row cannot be vectorised
// along its length. A diagonal can: the AVX2 path gives each of 32 rows a lane, and keeps each row one pixel
// behind the row above.
//
//   lane 0   . . . . c b          a, b, c: known from the steps before
//   lane 1   . . . . a x          x: what each lane works out in this step
//   lane 2   . . . . x
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "ops/codecs/png.h"
#include "ops/common/intrinsics.h"

namespace tfpicpac {
namespace {

enum Filter : uint8_t { kNone, kSub, kUp, kAverage, kPaeth };

constexpr int kBandRows = 32;

int Paeth(int left, int up, int corner) {
  const int to_left = std::abs(up - corner), to_up = std::abs(left - corner);
  const int to_corner = std::abs(left + up - 2 * corner);
  const int nearer = to_up < to_left ? up : left;
  return to_corner < std::min(to_left, to_up) ? corner : nearer;
}

void UnfilterRow(uint8_t filter, const uint8_t* __restrict above, size_t size, size_t step,
                 uint8_t* __restrict row) {
  if (filter == kSub) {
    for (size_t i = step; i < size; ++i) row[i] += row[i - step];
  } else if (filter == kUp) {
    for (size_t i = 0; i < size; ++i) row[i] += above[i];
  } else if (filter == kAverage) {
    for (size_t i = 0; i < step; ++i) row[i] += above[i] / 2;
    for (size_t i = step; i < size; ++i) row[i] += (row[i - step] + above[i]) / 2;
  } else if (filter == kPaeth) {
    for (size_t i = 0; i < step; ++i) row[i] += above[i];
    for (size_t i = step; i < size; ++i) row[i] += Paeth(row[i - step], above[i], above[i - step]);
  }
}

#ifdef TFPICPAC_X86
// Transposes the 16x16 bytes in the low halves, and those in the high halves.
TFPICPAC_AVX2 inline void Transpose(__m256i (&vectors)[16]) {
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {
    __m256i mixed[16];
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      mixed[2 * i] = _mm256_unpacklo_epi8(vectors[i], vectors[i + 8]);
      mixed[2 * i + 1] = _mm256_unpackhi_epi8(vectors[i], vectors[i + 8]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i) vectors[i] = mixed[i];
  }
}

TFPICPAC_AVX2 inline __m256i IsAtMostHalf(__m256i part, __m256i whole) {
  return _mm256_cmpeq_epi8(_mm256_min_epu8(part, _mm256_subs_epu8(whole, part)), part);
}

// Paeth's predictor without leaving 8 bits. If the corner lies in the lowest third of the span between the
// other two, or below it, the higher of them wins; likewise the lower; in the middle third the corner does.
TFPICPAC_AVX2 inline __m256i Paeth(__m256i left, __m256i up, __m256i corner) {
  const __m256i low = _mm256_min_epu8(left, up), high = _mm256_max_epu8(left, up);
  const __m256i past_low = _mm256_subs_epu8(corner, low), short_of_high = _mm256_subs_epu8(high, corner);
  return _mm256_blendv_epi8(_mm256_blendv_epi8(corner, high, IsAtMostHalf(past_low, short_of_high)), low,
                            IsAtMostHalf(short_of_high, past_low));
}

// Row r of `lanes` starts with r pixels of zeros, and the row before the first is the one above the band.
template <int kPixelSize>
TFPICPAC_AVX2 void UnfilterDiagonals(const uint8_t* filters, uint8_t* lanes, size_t stride, size_t steps) {
  const __m256i kinds = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(filters));
  const __m256i one = _mm256_set1_epi8(1);
  const __m256i is_average = _mm256_cmpeq_epi8(kinds, _mm256_set1_epi8(kAverage));
  // With zero for the neighbours that they ignore, None, Sub and Up are Paeth too.
  const __m256i uses_corner = _mm256_cmpeq_epi8(kinds, _mm256_set1_epi8(kPaeth));
  const __m256i uses_left = _mm256_or_si256(uses_corner, _mm256_cmpeq_epi8(kinds, _mm256_set1_epi8(kSub)));
  const __m256i uses_up = _mm256_cmpgt_epi8(kinds, _mm256_set1_epi8(kSub));
  const uint8_t* above = lanes - stride;
  __m256i lefts[kPixelSize] = {}, corners[kPixelSize] = {};  // of the last pixel's bytes, oldest first

  for (size_t at = 0; at < steps; at += 16) {
    const auto row = [=](int r) { return reinterpret_cast<__m128i*>(lanes + r * stride + at); };
    __m256i block[16];
#pragma GCC unroll 16
    for (int r = 0; r < 16; ++r) block[r] = _mm256_set_m128i(*row(r + 16), *row(r));
    Transpose(block);
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i) {
      const __m256i left = lefts[0];
      const __m256i carried =
          _mm256_inserti128_si256(_mm256_set1_epi8(above[at + i]), _mm256_castsi256_si128(left), 1);
      const __m256i up = _mm256_alignr_epi8(left, carried, 15);  // each lane takes from the one before
      const __m256i average =
          _mm256_sub_epi8(_mm256_avg_epu8(left, up), _mm256_and_si256(_mm256_xor_si256(left, up), one));
      const __m256i paeth = Paeth(_mm256_and_si256(left, uses_left), _mm256_and_si256(up, uses_up),
                                  _mm256_and_si256(corners[0], uses_corner));
      block[i] = _mm256_add_epi8(block[i], _mm256_blendv_epi8(paeth, average, is_average));
#pragma GCC unroll 8
      for (int k = 1; k < kPixelSize; ++k) lefts[k - 1] = lefts[k], corners[k - 1] = corners[k];
      lefts[kPixelSize - 1] = block[i];
      corners[kPixelSize - 1] = up;
    }
    Transpose(block);
#pragma GCC unroll 16
    for (int r = 0; r < 16; ++r) _mm256_storeu2_m128i(row(r + 16), row(r), block[r]);
  }
}

// Unfilters bands of rows in a skewed copy.
class Diagonals {
 public:
  static bool Suits(size_t row_size) { return UseAvx2() && row_size <= 1 << 20; }

  Diagonals(size_t row_size, int pixel_size, Arena& arena)
      : row_size_(row_size),
        pixel_size_(pixel_size),
        // An odd number of cache lines, so that the rows do not compete for a few sets of the cache.
        stride_(((row_size + kBandRows * pixel_size) / 64 + 1) * 64 | 64),
        lanes_(arena.Allocate<uint8_t>((kBandRows + 1) * stride_) + stride_) {
    std::memset(lanes_ - stride_, 0, (kBandRows + 1) * stride_);
  }

  void Unfilter(const uint8_t* filters, const uint8_t* from, int count, const uint8_t* above, uint8_t* to) {
    constexpr decltype(&UnfilterDiagonals<1>) kByHalfSize[] = {UnfilterDiagonals<1>, UnfilterDiagonals<2>,
                                                               UnfilterDiagonals<4>, UnfilterDiagonals<6>,
                                                               UnfilterDiagonals<8>};
    const auto run = pixel_size_ == 3 ? UnfilterDiagonals<3> : kByHalfSize[pixel_size_ / 2];
    const size_t skewed = stride_ + pixel_size_;
    std::memcpy(lanes_ - stride_, above, row_size_);
    // The zeros before each row come out as zeros, and so serve the next band too.
    for (int r = 0; r < count; ++r)
      std::memcpy(lanes_ + r * skewed, from + r * (row_size_ + 1) + 1, row_size_);
    run(filters, lanes_, stride_, row_size_ + (count - 1) * pixel_size_);
    for (int r = 0; r < count; ++r) std::memcpy(to + r * row_size_, lanes_ + r * skewed, row_size_);
  }

 private:
  const size_t row_size_, pixel_size_, stride_;
  uint8_t* const lanes_;
};
#endif

}  // namespace

bool UnfilterPng(const Pixels& rows, int pixel_size, Arena& arena) {
  const size_t size = rows.stride;
  const auto filtered = [&](int y) { return rows.Row(y) + y; };
  uint8_t* zeros = arena.Allocate<uint8_t>(size);
  std::memset(zeros, 0, size);
  const auto above = [&](int y) { return y ? rows.Row(y - 1) : zeros; };
#ifdef TFPICPAC_X86
  std::optional<Diagonals> diagonals;
#endif
  for (int top = 0; top < rows.height; top += kBandRows) {
    const int count = std::min(kBandRows, rows.height - top);
    uint8_t filters[kBandRows] = {};
    [[maybe_unused]] bool serial = false;
    for (int r = 0; r < count; ++r) {
      filters[r] = *filtered(top + r);
      if (filters[r] > kPaeth) return false;
      serial |= filters[r] != kNone && filters[r] != kUp;
    }
#ifdef TFPICPAC_X86
    if (serial && Diagonals::Suits(size)) {
      if (!diagonals) diagonals.emplace(size, pixel_size, arena);
      diagonals->Unfilter(filters, filtered(top), count, above(top), rows.Row(top));
      continue;
    }
#endif
    for (int y = top; y < top + count; ++y) {
      std::memmove(rows.Row(y), filtered(y) + 1, size);
      UnfilterRow(filters[y - top], above(y), size, pixel_size, rows.Row(y));
    }
  }
  return true;
}

}  // namespace tfpicpac
