// The policies that draw their operations evenly.

#include <algorithm>
#include <cmath>

#include "ops/common/error.h"
#include "ops/transforms/operations.h"

namespace tfpicpac {
namespace {

// Cubuk et al., "RandAugment" (2020), with torchvision's operations and strengths.
class RandAugment : public Policy {
 public:
  explicit RandAugment(const Spec& spec)
      : Policy(spec, Pivot::kCentre),
        count_(spec["num_ops"].Integer(0, 100)),
        magnitude_(ParseRange(spec["magnitude"])) {
    for (const Spec& name : spec["operations"].Items()) {
      operations_.push_back(name.Choice<Operation>(
          {"identity", "shear_x", "shear_y", "translate_x", "translate_y", "rotate", "brightness",
           "saturation", "contrast", "sharpness", "posterize", "solarize", "auto_contrast", "equalize"}));
    }
    if (operations_.empty()) Fail(ErrorKind::kBadArgument, "RandAugment has no operations to choose from");
  }

  void Draw(Plan& plan, RandomGenerator& random) const override {
    for (int i = 0; i < count_; ++i) {
      const Operation operation = operations_[random.Below(operations_.size())];
      const double strength = random.Uniform(magnitude_) / 30;
      Apply(plan, operation, Reach().DrawAmount(operation, strength, plan.size(), random));
    }
  }

 private:
  int count_;
  Range magnitude_;
  std::vector<Operation> operations_;
};

// Draws one of the operations from `first` to `last`.
Operation DrawOperation(Operation first, Operation last, RandomGenerator& random) {
  return Operation(int(first) + random.Below(int(last) - int(first) + 1));
}

// RandAugment with the "increasing" operations of timm, and its strengths.
class TimmRandAugment : public Policy {
 public:
  explicit TimmRandAugment(const Spec& spec)
      : Policy(spec),
        count_(spec["num_ops"].Integer(0, 100)),
        magnitude_(spec["magnitude"].Number()),
        deviation_(spec["magnitude_std"].Number()),
        chance_(spec["p"].Number()) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    for (int i = 0; i < count_; ++i) {
      const Operation operation = DrawOperation(Operation::kShearX, Operation::kSolarizeAdd, random);
      if (!random.Chance(chance_)) continue;
      const double strength = std::clamp(magnitude_ + deviation_ * DrawNormal(random), 0.0, 10.0) / 10;
      Apply(plan, operation, DrawAmount(operation, strength, plan.size(), random));
    }
  }

 private:
  // Box and Muller's method.
  static double DrawNormal(RandomGenerator& random) {
    const double radius = std::sqrt(-2 * std::log(1 - random.Uniform()));
    return radius * std::cos(2 * M_PI * random.Uniform());
  }

  static double DrawAmount(Operation operation, double strength, Size image, RandomGenerator& random) {
    const auto shift = [&](int side) { return (random.Chance(0.5) ? -0.45 : 0.45) * strength * side; };
    switch (operation) {
      case Operation::kTranslateX:
        return shift(image.width);
      case Operation::kTranslateY:
        return shift(image.height);
      case Operation::kPosterize:
        return 4 - std::floor(4 * strength);
      case Operation::kSolarize:
        return 256 - std::floor(256 * strength);
      case Operation::kSolarizeAdd:
        return std::floor(110 * strength);
      default:
        return Reach().DrawAmount(operation, strength, image, random);
    }
  }

  int count_;
  double magnitude_, deviation_, chance_;
};

// Müller and Hutter, "TrivialAugment" (2021), with torchvision's operations and 31 strengths.
class TrivialAugmentWide : public Policy {
 public:
  explicit TrivialAugmentWide(const Spec& spec) : Policy(spec) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    constexpr Reach kWide{/*shear=*/0.99, /*shift=*/32, /*degrees=*/135, /*factor=*/0.99, /*bits=*/6};
    const Operation operation = DrawOperation(Operation::kIdentity, Operation::kEqualize, random);
    const double strength = random.Below(31) / 30.0;
    Apply(plan, operation, kWide.DrawAmount(operation, strength, plan.size(), random));
  }
};

const StepType kEvenPolicies[] = {
    {"RandAugment", Make<RandAugment>},
    {"TimmRandAugment", Make<TimmRandAugment>},
    {"TrivialAugmentWide", Make<TrivialAugmentWide>},
};

}  // namespace
}  // namespace tfpicpac
