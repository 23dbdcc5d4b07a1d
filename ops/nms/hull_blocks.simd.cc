#include "ops/nms/hull_blocks.h"

#include "ops/common/vectors.simd.h"

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::HWY_NAMESPACE {
namespace {

Sifted Sift(const HullBlock* blocks, int32_t at, const Hull& hull, int32_t label, float share) {
  const VF x0 = Set(df, hull.x0), y0 = Set(df, hull.y0), x1 = Set(df, hull.x1), y1 = Set(df, hull.y1);
  for (;; at = blocks[at].next) {
    const HullBlock& block = blocks[at];
    uint32_t hits = 0;
    for (int i = 0; i < HullBlock::kSize; i += kLanes<float>) {
      const VF width = Min(LoadU(df, block.x1 + i), x1) - Max(LoadU(df, block.x0 + i), x0);
      const VF height = Min(LoadU(df, block.y1 + i), y1) - Max(LoadU(df, block.y0 + i), y0);
      const auto enough = width * height >= Set(df, share) * (LoadU(df, block.area + i) + Set(df, hull.area));
      const auto same = RebindMask(df, LoadU(di32, block.label + i) == Set(di32, label));
      hits |= BitsOf(df, And(And(Min(width, height) > Zero(df), enough), same)) << i;
    }
    hits &= (1u << block.count) - 1;
    if (hits || block.next == HullBlock::kEnd) return {at, hits};
  }
}

}  // namespace
}  // namespace tfpicpac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tfpicpac {

SiftFunction* ChooseSift() { return TFPICPAC_DISPATCH(Sift); }

}  // namespace tfpicpac
#endif
