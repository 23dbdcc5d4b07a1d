#include "ops/transforms/step.h"

#include <algorithm>
#include <cmath>

#include "ops/transforms/batch_state.h"

namespace tfpicpac {
namespace {

// Gives a step the same random numbers in every sample of a batch. Each step within a PerBatch has a stream
// of its own, since how many numbers one takes may depend on the image, and since a partner takes only some
// steps.
class DrawnForBatch : public Step {
 public:
  DrawnForBatch(std::unique_ptr<Step> step, int64_t stream) : step_(std::move(step)), stream_(stream) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    plan.SaltPartners(random.Bits());
    RandomGenerator shared(Derive(plan.batch().key(), stream_));
    step_->Draw(plan, shared);
  }

  Size FixedSize(Size input) const override { return step_->FixedSize(input); }

 private:
  std::unique_ptr<Step> step_;
  int64_t stream_;
};

}  // namespace

Sequence::Sequence(const Spec& steps) {
  for (const Spec& spec : steps.Items()) {
    std::unique_ptr<Step> step = StepType::Find("transform", spec["type"].String())(spec);
    if (const Spec& stream = spec["batch_draw"]; !stream.null()) {
      step = std::make_unique<DrawnForBatch>(std::move(step), stream.Integer());
    }
    steps_.push_back(std::move(step));
  }
}

void Sequence::Draw(Plan& plan, RandomGenerator& random) const {
  for (const auto& step : steps_) plan.Take(*step, random);
}

Size Sequence::FixedSize(Size input) const {
  for (const auto& step : steps_) input = step->FixedSize(input);
  return input;
}

Size CommonSize(const std::vector<Sequence>& alternatives, Size input) {
  const Size first = alternatives.at(0).FixedSize(input);
  const auto agrees = [&](const Sequence& steps) { return steps.FixedSize(input) == first; };
  return std::all_of(alternatives.begin(), alternatives.end(), agrees) ? first : Size{};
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

Size RoundedUp(Size size, int multiple) {
  const auto up = [&](double side) { return Side(std::ceil(side / multiple) * multiple); };
  return size.width ? Size{up(size.width), up(size.height)} : size;
}

}  // namespace tfpicpac
