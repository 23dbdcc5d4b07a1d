// Cubuk et al., "RandAugment" (2020), with torchvision's operations and strengths.

#include <cmath>

#include "ops/common/error.h"
#include "ops/pixels/adjust.h"
#include "ops/transforms/framing.h"

namespace tfpicpac {
namespace {

enum class Operation {
  kIdentity,
  kShearX,
  kShearY,
  kTranslateX,
  kTranslateY,
  kRotate,
  kBrightness,
  kSaturation,
  kContrast,
  kSharpness,
  kPosterize,
  kSolarize,
  kAutoContrast,
  kEqualize,
};

class RandAugment : public Step {
 public:
  explicit RandAugment(const Spec& spec)
      : count_(spec["num_ops"].Integer(0, 100)),
        magnitude_(ParseRange(spec["magnitude"])),
        sampling_(ParseSampling(spec)) {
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
      Add(plan, operation, strength, random.Chance(0.5) ? -strength : strength);
    }
  }

 private:
  // `strength` is from 0 to 1, and `signed_strength` is that with a random sign.
  void Add(Plan& plan, Operation operation, double strength, double signed_strength) const {
    const auto move = [&](const Matrix& matrix) { MoveAboutCentre(plan, matrix, sampling_); };
    const auto shift = [&](int side) { return std::trunc(signed_strength * side * 150 / 331); };
    const auto enhance = [&](void (*adjust)(Canvas&, float)) {
      plan.Recolour([adjust, factor = 1 + 0.9 * signed_strength](Canvas& canvas) { adjust(canvas, factor); });
    };
    switch (operation) {
      case Operation::kIdentity:
        return;
      case Operation::kShearX:
        return move(Matrix::Affine(1, 0.3 * signed_strength, 0, 0, 1, 0));
      case Operation::kShearY:
        return move(Matrix::Affine(1, 0, 0, 0.3 * signed_strength, 1, 0));
      case Operation::kTranslateX:
        return move(Matrix::Translation(shift(plan.size().width), 0));
      case Operation::kTranslateY:
        return move(Matrix::Translation(0, shift(plan.size().height)));
      case Operation::kRotate:
        return move(Matrix::Rotation(30 * signed_strength));
      case Operation::kBrightness:
        return enhance(AdjustBrightness);
      case Operation::kSaturation:
        return enhance(AdjustSaturation);
      case Operation::kContrast:
        return enhance(AdjustContrast);
      case Operation::kSharpness:
        return enhance(AdjustSharpness);
      case Operation::kPosterize:
        return plan.Recolour([=](Canvas& canvas) { Posterize(canvas, 8 - std::lround(4 * strength)); });
      case Operation::kSolarize:
        return plan.Recolour([=](Canvas& canvas) { Solarize(canvas, 1 - strength); });
      case Operation::kAutoContrast:
        return plan.Recolour(AutoContrast);
      case Operation::kEqualize:
        return plan.Recolour(Equalize);
    }
  }

  int count_;
  Range magnitude_;
  Sampling sampling_;
  std::vector<Operation> operations_;
};

const StepType kRandAugment("RandAugment", Make<RandAugment>);

}  // namespace
}  // namespace tfpicpac
