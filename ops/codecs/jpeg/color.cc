#include "ops/codecs/jpeg/color.h"

#include <algorithm>

#include "ops/common/simd.h"

namespace tfpicpac::jpeg {
namespace {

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

}  // namespace

Layer ToRgb(const Layer& y, const Layer& cb, const Layer& cr, Arena& arena) {
  const int width = y.pixels.width, height = y.pixels.height;
  const ptrdiff_t stride = 3 * width;
  const Pixels rgb{arena.Allocate<uint8_t>(stride * height + 3 * 32), stride, width, height, 3};
  const Upsampler blue(cb, arena), red(cr, arena);
  for (int top = 0; top < height; top += kStripRows) {
    const int count = std::min(height - top, kStripRows);
    const Pixels blues = blue.Strip(y.left, y.top + top, count), reds = red.Strip(y.left, y.top + top, count);
    ConvertRows({y.pixels.Row(top), y.pixels.stride}, blues, reds, {rgb.Row(top), stride, width, count, 3});
  }
  return {rgb, y.left, y.top};
}

}  // namespace tfpicpac::jpeg
