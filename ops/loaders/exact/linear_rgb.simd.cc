#include "ops/loaders/exact/linear_rgb.h"

#include "ops/common/vectors.simd.h"

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::exact::HWY_NAMESPACE {
namespace {

using namespace tfpicpac::HWY_NAMESPACE;

// Two pixels in each block.
void BlendRgbAcross(const uint8_t* row, const int32_t* offsets, const int16_t* weights, int count,
                    int16_t* to) {
  constexpr uint8_t _ = kNoByte;
  static constexpr uint8_t kFirst[16] = {0, _, 3, _, 1, _, 4, _, 2, _, 5, _, _, _, _, _};
  static constexpr uint8_t kSecond[16] = {8, _, 11, _, 9, _, 12, _, 10, _, 13, _, _, _, _, _};
  static constexpr uint8_t kCloseUp[16] = {0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13, _, _, _, _};
  const Full128<int64_t> block;
  for (int i = 0; i < count; i += 2 * kBlocks, weights += 4 * kBlocks, to += 6 * kBlocks) {
    const VI16 pairs = GatherHalves(di16, row, offsets + i, 2);
    const VI32 both = JoinBlocks(di32, Set(block, Load<int64_t>(weights)),
                                 Set(block, Load<int64_t>(weights + 4 * (kBlocks - 1))));
    const VI32 first = MulPairs(PickBytes(pairs, kFirst), BitCast(di16, Broadcast<0>(both)));
    const VI32 second = MulPairs(PickBytes(pairs, kSecond), BitCast(di16, Broadcast<1>(both)));
    StoreBlocks(PickBytes(Pack(ShiftRight<4>(first), ShiftRight<4>(second)), kCloseUp), to, 6);
  }
}

}  // namespace
}  // namespace tfpicpac::exact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tfpicpac::exact {

void BlendRgbAcross(const uint8_t* row, const int32_t* offsets, const int16_t* weights, int count,
                    int16_t* to) {
  TFPICPAC_DISPATCH(BlendRgbAcross)(row, offsets, weights, count, to);
}

}  // namespace tfpicpac::exact
#endif
