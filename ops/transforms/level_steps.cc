// Steps that take each value to another by a curve.

#include "ops/pixels/levels.h"
#include "ops/transforms/amounts.h"

namespace tfpicpac {
namespace {

// A step that draws nothing.
template <void (*kEffect)(Canvas&)>
class FixedEffect : public Step {
 public:
  explicit FixedEffect(const Spec&) {}

  void Draw(Plan& plan, RandomGenerator&) const override { plan.Recolour(kEffect); }
};

std::unique_ptr<Step> MakeClahe(const Spec& spec) {
  const Size grid{int(spec["grid"][1].Integer(1, 64)), int(spec["grid"][0].Integer(1, 64))};
  return AdjustBy(ParseRange(spec["clip_limit"]),
                  [grid](Canvas& canvas, float clip_limit) { Clahe(canvas, clip_limit, grid); });
}

const StepType kLevelSteps[] = {
    {"Invert", Make<FixedEffect<Invert>>},
    {"AutoContrast", Make<FixedEffect<AutoContrast>>},
    {"Equalize", Make<FixedEffect<Equalize>>},
    {"Solarize", [](const Spec& spec) { return AdjustBy(ParseRange(spec["threshold"]), Solarize); }},
    {"Posterize", [](const Spec& spec) { return AdjustBy(IntegerRange(spec["bits"], 0, 8), Posterize); }},
    {"Gamma", [](const Spec& spec) { return AdjustBy(ParseRange(spec["gamma"]), AdjustGamma); }},
    {"CLAHE", MakeClahe},
};

}  // namespace
}  // namespace tfpicpac
