#include "ops/resample/float_pairs.h"

#include "ops/common/vectors.simd.h"

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::HWY_NAMESPACE {
namespace {

// A value of weight 0 counts for nothing, even if it is NaN.
HWY_INLINE VF BlendPair(VF left, VF right, const Taps& taps, int x) {
  const VF first = LoadU(df, taps.weights + x), second = LoadU(df, taps.weights + taps.stride + x);
  const VF zero = Zero(df);
  return zero + IfThenZeroElse(first == zero, left * first) + IfThenZeroElse(second == zero, right * second);
}

void BlendOneChannel(const float* row, const Taps taps, float* out) {
  for (int x = 0; x < taps.stride; x += kLanes<float>) {
    VF left = GatherHalves(df, row, taps.start + x, 4), right = GatherHalves(df, row, taps.start + x + 2, 4);
    Unzip(left, right);
    StoreU(BlendPair(left, right, taps, x), df, out + x);
  }
}

// The three channels of the pixels that `starts` names.
HWY_INLINE void LoadPixels(const float* row, const int32_t* starts, VF channels[3]) {
  const Full128<float> block;
  VF pixels[4];
  for (int i = 0; i < 4; ++i) {
    const ptrdiff_t first = starts[i], last = starts[i + 4 * (kBlocks - 1)];
    pixels[i] = JoinBlocks(df, LoadU(block, row + 3 * first), LoadU(block, row + 3 * last));
  }
  const VF a = Lower<float>(pixels[0], pixels[1]), b = Lower<float>(pixels[2], pixels[3]);
  channels[0] = Lower<double>(a, b);
  channels[1] = Upper<double>(a, b);
  channels[2] = Lower<double>(Upper<float>(pixels[0], pixels[1]), Upper<float>(pixels[2], pixels[3]));
}

void BlendThreeChannels(const float* row, const Taps taps, const Pixels* planes, int y) {
  float* const out[] = {planes[0].Row<float>(y), planes[1].Row<float>(y), planes[2].Row<float>(y)};
  for (int x = 0; x < taps.stride; x += kLanes<float>) {
    VF left[3], right[3];
    LoadPixels(row, taps.start + x, left);
    LoadPixels(row + 3, taps.start + x, right);
    for (int c = 0; c < 3; ++c) StoreU(BlendPair(left[c], right[c], taps, x), df, out[c] + x);
  }
}

}  // namespace
}  // namespace tfpicpac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tfpicpac {

bool BlendFloatPairs(const float* row, int channels, const Taps& taps, const Pixels* planes, int y) {
  if (taps.taps != 2 || (channels != 1 && channels != 3)) return false;
  if (channels == 1) {
    TFPICPAC_DISPATCH(BlendOneChannel)(row, taps, planes[0].Row<float>(y));
  } else {
    TFPICPAC_DISPATCH(BlendThreeChannels)(row, taps, planes, y);
  }
  return true;
}

}  // namespace tfpicpac
#endif
