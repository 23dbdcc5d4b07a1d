#include "ops/codecs/jpeg/color.h"

#include "ops/common/vectors.simd.h"

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::jpeg::HWY_NAMESPACE {
namespace {

using namespace tfpicpac::HWY_NAMESPACE;

// JFIF's matrix, times 2^16.
constexpr int kCrToRed = 91881, kCbToGreen = -22554, kCrToGreen = -46802, kCbToBlue = 116130;
constexpr int kFixedOne = 1 << 16, kFixedHalf = 1 << 15;

// Whole multiples are taken out of each factor, so that the rest fits in 16 bits and the result stays exact.
HWY_INLINE void ConvertWords(VI16 y, VI16 cb, VI16 cr, VI16* rgb) {
  const VI16 blue = cb - Set(di16, 128), red = cr - Set(di16, 128);
  const VI16 twice_red_rest = MulHigh(red + red, Set(di16, kCrToRed - kFixedOne));
  rgb[0] = y + red + MulFixedPoint15(twice_red_rest, Set(di16, 1 << 14));

  const VI32 half = Set(di32, kFixedHalf);
  const VI32 lower = WeighPairs(Lower<int16_t>(blue, red), kCbToGreen, kCrToGreen + kFixedOne) + half;
  const VI32 upper = WeighPairs(Upper<int16_t>(blue, red), kCbToGreen, kCrToGreen + kFixedOne) + half;
  rgb[1] = y - red + Pack(ShiftRight<16>(lower), ShiftRight<16>(upper));

  rgb[2] = y + blue + blue + MulFixedPoint15(blue, Set(di16, (kCbToBlue - 2 * kFixedOne) / 2));
}

// The shuffles that interleave 16 pixels, by the third of the 48 bytes and then the channel. A channel holds
// its even pixels and then its odd ones.
struct Interleavers {
  uint8_t orders[3][3][16] = {};

  constexpr Interleavers() {
    for (int i = 0; i < 48; ++i) {
      for (int c = 0; c < 3; ++c)
        orders[i / 16][c][i % 16] = i % 3 == c ? i / 3 / 2 + i / 3 % 2 * 8 : kNoByte;
    }
  }
};

// Splitting even and odd pixels needs no shuffle, which makes this faster than StoreInterleaved3.
HWY_INLINE void ConvertRow(const uint8_t* y, const uint8_t* cb, const uint8_t* cr, int width, uint8_t* rgb) {
  static constexpr Interleavers kInterleavers;
  for (int x = 0; x < width; x += kLanes<uint8_t>, rgb += 3 * kLanes<uint8_t>) {
    const VU8 ys = LoadU(du8, y + x), cbs = LoadU(du8, cb + x), crs = LoadU(du8, cr + x);
    VI16 even[3], odd[3];
    ConvertWords(WidenEven(ys), WidenEven(cbs), WidenEven(crs), even);
    ConvertWords(WidenOdd(ys), WidenOdd(cbs), WidenOdd(crs), odd);
    for (int third = 0; third < 3; ++third) {
      VU8 bytes = Zero(du8);
      for (int c = 0; c < 3; ++c) bytes |= PickBytes(Pack(even[c], odd[c]), kInterleavers.orders[third][c]);
      StoreBlocks(bytes, rgb + 16 * third, 48);
    }
  }
}

void ConvertRows(const Pixels y, const Pixels cb, const Pixels cr, const Pixels rgb) {
  for (int i = 0; i < rgb.height; ++i) ConvertRow(y.Row(i), cb.Row(i), cr.Row(i), rgb.width, rgb.Row(i));
}

}  // namespace
}  // namespace tfpicpac::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tfpicpac::jpeg {

void ConvertRows(const Pixels& y, const Pixels& cb, const Pixels& cr, const Pixels& rgb) {
  TFPICPAC_DISPATCH(ConvertRows)(y, cb, cr, rgb);
}

}  // namespace tfpicpac::jpeg
#endif
