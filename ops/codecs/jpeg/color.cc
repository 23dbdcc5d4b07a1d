#include "ops/codecs/jpeg/color.h"

#include <algorithm>
#include <array>

#include "ops/common/intrinsics.h"

namespace tfpicpac::jpeg {
namespace {

// JFIF's matrix, times 2^16.
constexpr int kCrToRed = 91881, kCbToGreen = -22554, kCrToGreen = -46802, kCbToBlue = 116130;
constexpr int kFixedOne = 1 << 16, kFixedHalf = 1 << 15;

// Each step of upsampling does this many rows before the next, which would stall on values only just stored.
constexpr int kStripRows = 8;

// Brings a chroma layer to full resolution. Each way that it is subsampled, a pixel takes 3/4 of the sample
// it lies in and 1/4 of the nearest other. Neighbouring pixels round ties in opposite directions.
class Upsampler {
 public:
  Upsampler(const Layer& layer, Arena& arena)
      : layer_(layer),
        stride_(Padded(layer.pixels.width + 2)),
        sums_(arena.Allocate<uint16_t>(stride_ * kStripRows)),
        rows_(arena.Allocate<uint8_t>(2 * stride_ * kStripRows)) {}

  // Up to kStripRows rows of the image, from (x, y) on. Valid until the next call.
  Pixels Strip(int x, int y, int count) const {
    x -= layer_.left * layer_.step_x;
    if (layer_.step_x == 1 && layer_.step_y == 1)
      return {layer_.pixels.Row(y - layer_.top) + x, layer_.pixels.stride};
    Vectorized([self = *this, y, count] { self.Fill(y, count); });
    return {rows_ + x, 2 * stride_};
  }

 private:
  void Fill(int top, int count) const {
    const Pixels& pixels = layer_.pixels;
    const bool tall = layer_.step_y == 2, wide = layer_.step_x == 2;
    for (int i = 0, y = top; i < count; ++i, ++y) {
      const int own = (tall ? y / 2 : y) - layer_.top;
      const int other = tall ? std::clamp(own + y % 2 * 2 - 1, 0, pixels.height - 1) : own;
      if (!wide) {
        Blend(pixels.Row(own), pixels.Row(other), pixels.width, 1 + y % 2, rows_ + 2 * i * stride_);
        continue;
      }
      uint16_t* sums = sums_ + i * stride_;
      Sum(pixels.Row(own), pixels.Row(other), pixels.width, sums + 1);
      sums[0] = sums[1];
      sums[pixels.width + 1] = sums[pixels.width];
    }
    for (int i = 0; wide && i < count; ++i) {
      Widen(sums_ + i * stride_, pixels.width, tall ? 8 : 4, tall ? 7 : 8, rows_ + 2 * i * stride_);
    }
  }

  // The loops run on to a multiple of this, into the arena's slack, so that they need no scalar tail.
  static constexpr int kGroup = 32;
  static int Padded(int width) { return (width + kGroup - 1) & -kGroup; }

  static void Blend(const uint8_t* own, const uint8_t* other, int width, uint16_t bias,
                    uint8_t* __restrict out) {
    for (int i = 0; i < Padded(width); ++i) out[i] = static_cast<uint16_t>(3 * own[i] + other[i] + bias) >> 2;
  }

  static void Sum(const uint8_t* own, const uint8_t* other, int width, uint16_t* __restrict sums) {
    for (int i = 0; i < Padded(width); ++i) sums[i] = 3 * own[i] + other[i];
  }

  static void Widen(const uint16_t* sums, int width, uint16_t left_bias, uint16_t right_bias,
                    uint8_t* __restrict out) {
    for (int i = 0; i < Padded(width); ++i) {
      const uint16_t left = static_cast<uint16_t>(3 * sums[i + 1] + sums[i] + left_bias) >> 4;
      const uint16_t right = static_cast<uint16_t>(3 * sums[i + 1] + sums[i + 2] + right_bias) >> 4;
      Store<uint16_t>(out + 2 * i, left | right << 8);
    }
  }

  Layer layer_;
  int stride_;  // of sums_
  uint16_t* sums_;
  uint8_t* rows_;
};

void ConvertRow(const uint8_t* y, const uint8_t* cb, const uint8_t* cr, int width, uint8_t* rgb) {
  for (int x = 0; x < width; ++x, rgb += 3) {
    const int blue = cb[x] - 128, red = cr[x] - 128;
    rgb[0] = std::clamp(y[x] + ((kCrToRed * red + kFixedHalf) >> 16), 0, 255);
    rgb[1] = std::clamp(y[x] + ((kCbToGreen * blue + kCrToGreen * red + kFixedHalf) >> 16), 0, 255);
    rgb[2] = std::clamp(y[x] + ((kCbToBlue * blue + kFixedHalf) >> 16), 0, 255);
  }
}

#ifdef TFPICPAC_X86
// Byte shuffles that interleave 16 pixels: [part of the 48 bytes][channel]. A channel holds its even pixels
// and then its odd ones.
constexpr auto kInterleave = [] {
  std::array<std::array<std::array<int8_t, 32>, 3>, 3> shuffles{};
  for (int i = 0; i < 48; ++i) {
    for (int channel = 0; channel < 3; ++channel) {
      auto& shuffle = shuffles[i / 16][channel];
      shuffle[i % 16] = shuffle[i % 16 + 16] = i % 3 == channel ? i / 3 / 2 + i / 3 % 2 * 8 : -1;
    }
  }
  return shuffles;
}();

TFPICPAC_AVX2 inline __m256i LoadVector(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

// Whole multiples are taken out of each factor, so that the rest fits in 16 bits and the result stays exact.
TFPICPAC_AVX2 inline void ConvertWords(__m256i y, __m256i cb, __m256i cr, __m256i* rgb) {
  const __m256i blue = _mm256_sub_epi16(cb, _mm256_set1_epi16(128)),
                red = _mm256_sub_epi16(cr, _mm256_set1_epi16(128));
  const __m256i twice_red_rest =
      _mm256_mulhi_epi16(_mm256_add_epi16(red, red), _mm256_set1_epi16(kCrToRed - kFixedOne));
  rgb[0] = _mm256_add_epi16(_mm256_add_epi16(y, red),
                            _mm256_mulhrs_epi16(twice_red_rest, _mm256_set1_epi16(1 << 14)));

  const __m256i factors = _mm256_set1_epi32((kCrToGreen + kFixedOne) << 16 | (kCbToGreen & 0xFFFF));
  const __m256i half = _mm256_set1_epi32(kFixedHalf);
  const __m256i low = _mm256_add_epi32(_mm256_madd_epi16(_mm256_unpacklo_epi16(blue, red), factors), half);
  const __m256i high = _mm256_add_epi32(_mm256_madd_epi16(_mm256_unpackhi_epi16(blue, red), factors), half);
  const __m256i green_rest = _mm256_packs_epi32(_mm256_srai_epi32(low, 16), _mm256_srai_epi32(high, 16));
  rgb[1] = _mm256_add_epi16(_mm256_sub_epi16(y, red), green_rest);

  const __m256i blue_rest = _mm256_mulhrs_epi16(blue, _mm256_set1_epi16((kCbToBlue - 2 * kFixedOne) / 2));
  rgb[2] = _mm256_add_epi16(_mm256_add_epi16(y, _mm256_add_epi16(blue, blue)), blue_rest);
}

// Reads and writes up to 31 pixels too many.
TFPICPAC_AVX2 void ConvertRowAvx2(const uint8_t* y, const uint8_t* cb, const uint8_t* cr, int width,
                                  uint8_t* rgb) {
  const __m256i low_byte = _mm256_set1_epi16(0xFF);
  for (int x = 0; x < width; x += 32, rgb += 96) {
    const __m256i ys = LoadVector(y + x), cbs = LoadVector(cb + x), crs = LoadVector(cr + x);
    __m256i even[3], odd[3];
    ConvertWords(ys & low_byte, cbs & low_byte, crs & low_byte, even);
    ConvertWords(_mm256_srli_epi16(ys, 8), _mm256_srli_epi16(cbs, 8), _mm256_srli_epi16(crs, 8), odd);
    for (int part = 0; part < 3; ++part) {
      __m256i bytes = _mm256_setzero_si256();
      for (int c = 0; c < 3; ++c) {
        bytes |= _mm256_shuffle_epi8(_mm256_packus_epi16(even[c], odd[c]),
                                     LoadVector(kInterleave[part][c].data()));
      }
      _mm256_storeu2_m128i(reinterpret_cast<__m128i*>(rgb) + 3 + part, reinterpret_cast<__m128i*>(rgb) + part,
                           bytes);
    }
  }
}
#endif

}  // namespace

Layer ToRgb(const Layer& y, const Layer& cb, const Layer& cr, Arena& arena) {
  auto convert = ConvertRow;
#ifdef TFPICPAC_X86
  if (UseAvx2()) convert = ConvertRowAvx2;
#endif
  const int width = y.pixels.width, height = y.pixels.height;
  const ptrdiff_t stride = 3 * width;
  const Pixels rgb{arena.Allocate<uint8_t>(stride * height + 3 * 32), stride, width, height, 3};
  const Upsampler blue(cb, arena), red(cr, arena);
  for (int top = 0; top < height; top += kStripRows) {
    const int count = std::min(height - top, kStripRows);
    const Pixels blues = blue.Strip(y.left, y.top + top, count), reds = red.Strip(y.left, y.top + top, count);
    for (int i = 0; i < count; ++i)
      convert(y.pixels.Row(top + i), blues.Row(i), reds.Row(i), width, rgb.Row(top + i));
  }
  return {rgb, y.left, y.top};
}

}  // namespace tfpicpac::jpeg
