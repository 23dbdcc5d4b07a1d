// The output that tells an image from its padding.

#include <algorithm>

#include "ops/engine/output.h"

namespace tfpicpac {
namespace {

// [height, width]: true where the view shows an image, and false where it shows a step's fill or border.
Output PaddingMasks(const Spec& output, const Spec&) {
  RequireType(output, DType::kBool);
  return [view = int(output["view"].Integer())](Job& job, Stack& stack, int64_t index) {
    const Layout& layout = job.layout(view);
    const size_t width = layout.size.width;
    bool* mask = static_cast<bool*>(stack.Slot(index, {layout.size.height, layout.size.width}));
    std::fill_n(mask, width * layout.size.height, false);
    const SpanUser mark = [&](int y, int x0, int x1) { std::fill_n(mask + y * width + x0, x1 - x0, true); };
    for (const Placement& placement : layout.placements) {
      Carry(placement, [&](const SpanUser& use) { Rasterise(placement, use); }, mark);
    }
  };
}

const OutputKind kPaddingMasks("padding_masks", PaddingMasks);

}  // namespace
}  // namespace tfpicpac
