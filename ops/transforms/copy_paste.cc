// Ghiasi et al., "Simple Copy-Paste is a Strong Data Augmentation Method for Instance Segmentation" (2021).

#include "ops/transforms/framing.h"
#include "ops/transforms/masks.h"

namespace tfpicpac {
namespace {

// A point's disc says where something is, and is not its shape.
bool HasShape(const Object& object) { return object.has_outline() && object.kind != ShapeKind::kPoint; }

Stencil PixelsOf(const std::vector<const PlacedObject*>& objects) {
  return Stencil([&](const SpanUser& use) {
    for (const PlacedObject* object : objects) {
      if (HasShape(*object->source)) Rasterise(*object->source, *object->placement, use);
    }
  });
}

bool LiesMostlyOn(const PlacedObject& object, const Stencil& stencil) {
  const Rect bounds = stencil.bounds();
  const Box& box = object.box;
  if (box.x1 <= bounds.x0 || box.x0 >= bounds.x1 || box.y1 <= bounds.y0 || box.y0 >= bounds.y1) return false;
  int64_t all = 0, on = 0;
  const SpanUser count = [&](int, int x0, int x1) { on += x1 - x0; };
  Rasterise(*object.source, *object.placement, [&](int y, int x0, int x1) {
    all += x1 - x0;
    stencil.Filter({}, true, y, x0, x1, count);
  });
  return 2 * on > all;
}

class CopyPaste : public Step {
 public:
  explicit CopyPaste(const Spec& spec) : share_(spec["share"].Number()), by_mask_(spec["by_mask"].Flag()) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    Plan partner = DrawPartnerOfSameSize(plan, random);
    const Layout layout = Trace(partner);
    if (by_mask_ || !partner.sample().has_objects()) {
      const Stencil stencil = DrawClasses(layout, random, *plan.sample().arena);
      return plan.CutOut(std::move(partner), stencil, layout.size);
    }
    const std::vector<PlacedObject> objects = Place(layout);
    const std::vector<const PlacedObject*> chosen = DrawObjects(objects, random);
    std::vector<const Object*> sources;
    for (const PlacedObject* object : chosen) sources.push_back(object->source);
    const Stencil stencil = PixelsOf(chosen);
    plan.CutOut(std::move(partner), stencil, layout.size, std::move(sources));
  }

 private:
  std::vector<const PlacedObject*> DrawObjects(const std::vector<PlacedObject>& objects,
                                               RandomGenerator& random) const {
    std::vector<const PlacedObject*> chosen, others;
    for (const PlacedObject& object : objects) {
      const Object& source = *object.source;
      const bool fit = HasShape(source) && !source.crowd && !source.difficult;
      (fit && random.Chance(share_) ? chosen : others).push_back(&object);
    }
    // The tie on a chosen person is pasted anyway, and must not go unlabelled.
    const Stencil stencil = PixelsOf(chosen);
    for (const PlacedObject* object : others) {
      if (LiesMostlyOn(*object, stencil)) chosen.push_back(object);
    }
    return chosen;
  }

  // The pixels of some of the stored mask's classes.
  Stencil DrawClasses(const Layout& layout, RandomGenerator& random, Arena& arena) const {
    const Pixels mask = Pixels::Allocate(arena, layout.size.width, layout.size.height, 1, Depth::kI32);
    PaintMask(layout, {}, mask, arena);
    const uint64_t key = random.Bits();
    return Stencil([&](const SpanUser& use) {
      for (int y = 0; y < mask.height; ++y) {
        const int32_t* const row = mask.Row<int32_t>(y);
        for (int x0 = 0, x1 = 0; x0 < mask.width; x0 = x1) {
          while (x1 < mask.width && row[x1] == row[x0]) ++x1;
          if (IsForeground(row[x0]) && RandomGenerator(Derive(key, row[x0])).Chance(share_)) use(y, x0, x1);
        }
      }
    });
  }

  double share_;
  bool by_mask_;  // set by Python, for a source that has masks and no outlines
};

const StepType kCopyPaste("CopyPaste", Make<CopyPaste>);

}  // namespace
}  // namespace tfpicpac
