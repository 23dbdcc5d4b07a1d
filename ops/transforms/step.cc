#include "ops/transforms/step.h"

#include <cmath>

namespace tfpicpac {

Sequence::Sequence(const Spec& steps) {
  for (const Spec& step : steps.Items()) {
    steps_.push_back(StepType::Find("transform", step["type"].String())(step));
  }
}

void Sequence::Draw(Plan& plan, RandomGenerator& random) const {
  for (const auto& step : steps_) plan.Take(*step, random);
}

Size Sequence::FixedSize(Size input) const {
  for (const auto& step : steps_) input = step->FixedSize(input);
  return input;
}

Range ParseRange(const Spec& pair) { return {pair[0].Number(), pair[1].Number()}; }

Size ParseSize(const Spec& size) {
  if (size.null()) return {};
  return {int(size[1].Integer(1, kMaxSide)), int(size[0].Integer(1, kMaxSide))};
}

Sampling ParseSampling(const Spec& step) {
  Sampling sampling;
  if (const Spec& name = step["interpolation"]; !name.null()) {
    sampling.interpolation =
        name.Choice<Interpolation>({"bilinear", "nearest", "bicubic", "lanczos3", "area"});
  }
  if (const Spec& name = step["border"]; !name.null()) {
    sampling.border = name.Choice<Border>({"constant", "edge", "reflect", "symmetric"});
  }
  sampling.antialias = step["antialias"].null() || step["antialias"].Flag();
  sampling.fill = step["fill"].Numbers<float>();
  return sampling;
}

int Side(double length) {
  return static_cast<int>(std::fmin(std::fmax(std::floor(length + 0.5), 1), kMaxSide));
}

}  // namespace tfpicpac
