// Masks: the stored one, one of another name, or one that is drawn from the objects.

#include "ops/engine/output.h"
#include "ops/transforms/masks.h"

namespace tfpicpac {
namespace {

// Paints as PaintOneHot does, but a plane for each class.
void PaintPlanes(const Layout& layout, const MaskOptions& options, int classes, float* planes, Arena& arena) {
  const size_t count = size_t(layout.size.width) * layout.size.height;
  float* shares = arena.Allocate<float>(count * classes);
  PaintOneHot(layout, options, classes, shares, arena);
  for (int c = 0; c < classes; ++c) {
    for (size_t i = 0; i < count; ++i) planes[c * count + i] = shares[i * classes + c];
  }
}

// [height, width, 1] class numbers or, with the option `classes`, [height, width, classes] shares.
Output SegmentationMasks(const Spec& output, const Spec& all) {
  const int classes = output["classes"].null() ? 0 : output["classes"].Integer(1);
  const bool bytes = !classes && ParseDType(output["dtype"]) == DType::kUint8;
  if (!bytes) RequireType(output, classes ? DType::kFloat32 : DType::kInt32);
  const int32_t fill = bytes ? output["fill"].Integer(0, 255) : output["fill"].Integer(INT32_MIN);
  const auto rules = output["from_objects"].Flag() ? std::make_shared<ObjectRules>(all) : nullptr;
  if (output["draw_crowds"].Flag() && rules) rules->KeepCrowds();
  const bool channels_first = output["channels_first"].Flag();
  const std::string name = output["name"].null() ? kMaskName : output["name"].String();
  return [=, view = int(output["view"].Integer())](Job& job, Stack& stack, int64_t index) {
    const Layout& layout = job.layout(view);
    const auto [width, height] = layout.size;
    const MaskOptions options{rules.get(), fill, name};
    const int channels = std::max(classes, 1);
    void* slot =
        stack.Slot(index, channels_first ? Shape{channels, height, width} : Shape{height, width, channels});
    if (classes)
      return (channels_first ? PaintPlanes : PaintOneHot)(layout, options, classes, static_cast<float*>(slot),
                                                          job.arena());
    const Depth depth = bytes ? Depth::kU8 : Depth::kI32;
    const ptrdiff_t stride = width * ByteSize(depth);
    PaintMask(layout, options, {static_cast<uint8_t*>(slot), stride, width, height, 1, depth}, job.arena());
  };
}

const OutputKind kMasks("segmentation_masks", SegmentationMasks);

}  // namespace
}  // namespace tfpicpac
