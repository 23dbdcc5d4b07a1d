#include "ops/resample/rearrange.h"

#include <algorithm>

#include "ops/common/intrinsics.h"
#include "ops/common/simd.h"

namespace tfpicpac {
namespace {

#ifdef TFPICPAC_X86

constexpr int kRun = 16;  // pixels in a step

// The byte shuffles that take a channel's values from each third of a run of three-channel pixels.
struct Pickers {
  alignas(16) int8_t bytes[3][3][kRun] = {};

  constexpr explicit Pickers(bool mirror) {
    for (int c = 0; c < 3; ++c) {
      for (int third = 0; third < 3; ++third) {
        for (int i = 0; i < kRun; ++i) {
          const int at = 3 * (mirror ? kRun - 1 - i : i) + c;
          bytes[c][third][i] = at / kRun == third ? at % kRun : -128;
        }
      }
    }
  }
};

// The last run overlaps the one before it, so `count` is at least kRun.
TFPICPAC_AVX2 void DeinterleaveThreeAvx2(const uint8_t* from, int count, bool mirror, uint8_t* to,
                                         size_t spacing) {
  static constexpr Pickers kPickers[] = {Pickers(false), Pickers(true)};
  for (int next = 0; next < count; next += kRun) {
    const int x = std::min(next, count - kRun);
    const auto* run = reinterpret_cast<const __m128i*>(from + 3 * size_t(mirror ? count - kRun - x : x));
    const __m128i thirds[3] = {_mm_loadu_si128(run), _mm_loadu_si128(run + 1), _mm_loadu_si128(run + 2)};
    for (int c = 0; c < 3; ++c) {
      const auto* pickers = reinterpret_cast<const __m128i*>(kPickers[mirror].bytes[c]);
      __m128i values = _mm_setzero_si128();
      for (int k = 0; k < 3; ++k) values |= _mm_shuffle_epi8(thirds[k], pickers[k]);
      _mm_storeu_si128(reinterpret_cast<__m128i*>(to + c * spacing + x), values);
    }
  }
}

// Both sides are at least 8; the last tiles overlap those before them.
TFPICPAC_AVX2 void TransposeBytesAvx2(const Pixels from, const Pixels to) {
  for (int next_y = 0; next_y < to.height; next_y += 8) {
    for (int next_x = 0; next_x < to.width; next_x += 8) {
      const int top = std::min(next_y, to.height - 8), left = std::min(next_x, to.width - 8);
      __m128i pairs[4];
      for (int k = 0; k < 4; ++k) {
        pairs[k] = _mm_unpacklo_epi8(_mm_loadu_si64(from.Row(left + 2 * k) + top),
                                     _mm_loadu_si64(from.Row(left + 2 * k + 1) + top));
      }
      const __m128i fours[4] = {
          _mm_unpacklo_epi16(pairs[0], pairs[1]), _mm_unpacklo_epi16(pairs[2], pairs[3]),
          _mm_unpackhi_epi16(pairs[0], pairs[1]), _mm_unpackhi_epi16(pairs[2], pairs[3])};
      for (int k = 0; k < 4; ++k) {
        const __m128i a = fours[k / 2 * 2], b = fours[k / 2 * 2 + 1];
        const __m128i rows = k % 2 ? _mm_unpackhi_epi32(a, b) : _mm_unpacklo_epi32(a, b);
        _mm_storeu_si64(to.Row(top + 2 * k) + left, rows);
        _mm_storeu_si64(to.Row(top + 2 * k + 1) + left, _mm_unpackhi_epi64(rows, rows));
      }
    }
  }
}

#endif

template <typename T>
void TransposeTiles(const Pixels from, const Pixels to) {
  constexpr int kTile = 32;
  for (int top = 0; top < to.height; top += kTile) {
    for (int left = 0; left < to.width; left += kTile) {
      for (int y = top; y < std::min(top + kTile, to.height); ++y) {
        for (int x = left; x < std::min(left + kTile, to.width); ++x) to.Row<T>(y)[x] = from.Row<T>(x)[y];
      }
    }
  }
}

// kChannels is 0 when the number is known only at run time.
template <int kChannels>
void Spread(const uint8_t* __restrict from, ptrdiff_t count, ptrdiff_t channels, bool mirror,
            uint8_t* __restrict to) {
  if (kChannels) channels = kChannels;
  for (ptrdiff_t x = 0; x < count; ++x) to[x] = from[x * channels];
  if (mirror) std::reverse(to, to + count);
}

// Outputs [first, last) read neighbouring inputs, forwards or backwards.
struct Run {
  int first = 0, last = 0, direction = 1;
};

Run LongestRun(const std::vector<int>& columns) {
  Run longest;
  const int count = columns.size();
  for (const int direction : {1, -1}) {
    for (int first = 0, last; first < count; first = last) {
      last = first + 1;
      if (columns[first] < 0) continue;
      while (last < count && columns[last] >= 0 && columns[last] == columns[last - 1] + direction) ++last;
      if (last - first > longest.last - longest.first) longest = {first, last, direction};
    }
  }
  return longest;
}

template <typename T>
void GatherRows(Pixels from, const int* columns, const int* rows, Run run, T fill, Pixels to) {
  Vectorized([=] {
    for (int y = 0; y < to.height; ++y) {
      T* __restrict out = to.Row<T>(y);
      if (rows[y] < 0) {
        std::fill_n(out, to.width, fill);
        continue;
      }
      const T* __restrict in = from.Row<T>(rows[y]);
      for (int x = 0; x < run.first; ++x) out[x] = columns[x] < 0 ? fill : in[columns[x]];
      for (int x = run.last; x < to.width; ++x) out[x] = columns[x] < 0 ? fill : in[columns[x]];
      const int count = run.last - run.first;
      if (count == 0) continue;
      const T* start = in + columns[run.first];
      if (run.direction > 0) {
        std::copy_n(start, count, out + run.first);
      } else {
        for (int i = 0; i < count; ++i) out[run.first + i] = start[-i];
      }
    }
  });
}

}  // namespace

void Deinterleave(const uint8_t* from, int count, int channels, int wanted, bool mirror, uint8_t* to,
                  size_t spacing) {
#ifdef TFPICPAC_X86
  if (wanted == 3 && channels == 3 && count >= kRun && UseAvx2()) {
    return DeinterleaveThreeAvx2(from, count, mirror, to, spacing);
  }
#endif
  Vectorized([=] {
    for (int c = 0; c < wanted; ++c) {
      uint8_t* row = to + c * spacing;
      channels == 1   ? Spread<1>(from + c, count, channels, mirror, row)
      : channels == 3 ? Spread<3>(from + c, count, channels, mirror, row)
      : channels == 4 ? Spread<4>(from + c, count, channels, mirror, row)
                      : Spread<0>(from + c, count, channels, mirror, row);
    }
  });
}

Pixels Transpose(const Pixels& plane, Arena& arena) {
  const Pixels turned = AllocatePlane(arena, {plane.height, plane.width}, plane.depth);
  auto transpose = plane.depth == Depth::kU8 ? TransposeTiles<uint8_t> : TransposeTiles<float>;
#ifdef TFPICPAC_X86
  if (plane.depth == Depth::kU8 && std::min(plane.width, plane.height) >= 8 && UseAvx2()) {
    transpose = TransposeBytesAvx2;
  }
#endif
  transpose(plane, turned);
  return turned;
}

std::vector<int> BorderedIndices(int first, int count, int extent, Border border) {
  std::vector<int> indices(count);
  for (int k = 0; k < count; ++k) indices[k] = BorderedIndex(int64_t{first} + k, extent, border);
  return indices;
}

Pixels Gather(const Pixels& plane, const std::vector<int>& columns, const std::vector<int>& rows, double fill,
              Arena& arena) {
  const Pixels to = AllocatePlane(arena, {int(columns.size()), int(rows.size())}, plane.depth);
  VisitStored(plane.depth, [&](auto zero) {
    GatherRows(plane, columns.data(), rows.data(), LongestRun(columns), static_cast<decltype(zero)>(fill),
               to);
  });
  return to;
}

}  // namespace tfpicpac
