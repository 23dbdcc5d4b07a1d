// Cubuk et al., "AutoAugment" (2019): the policies that their search found, with torchvision's strengths.

#include "ops/transforms/operations.h"

namespace tfpicpac {
namespace {

struct LearnedOperation {
  Operation operation;
  double chance;
  int magnitude = 0;  // from 0 to 9
};

using Op = Operation;
using SubPolicy = LearnedOperation[2];
constexpr int kSubPolicies = 25;

// clang-format off
constexpr SubPolicy kImageNet[kSubPolicies] = {
    {{Op::kPosterize, 0.4, 8}, {Op::kRotate, 0.6, 9}},
    {{Op::kSolarize, 0.6, 5}, {Op::kAutoContrast, 0.6}},
    {{Op::kEqualize, 0.8}, {Op::kEqualize, 0.6}},
    {{Op::kPosterize, 0.6, 7}, {Op::kPosterize, 0.6, 6}},
    {{Op::kEqualize, 0.4}, {Op::kSolarize, 0.2, 4}},
    {{Op::kEqualize, 0.4}, {Op::kRotate, 0.8, 8}},
    {{Op::kSolarize, 0.6, 3}, {Op::kEqualize, 0.6}},
    {{Op::kPosterize, 0.8, 5}, {Op::kEqualize, 1}},
    {{Op::kRotate, 0.2, 3}, {Op::kSolarize, 0.6, 8}},
    {{Op::kEqualize, 0.6}, {Op::kPosterize, 0.4, 6}},
    {{Op::kRotate, 0.8, 8}, {Op::kSaturation, 0.4, 0}},
    {{Op::kRotate, 0.4, 9}, {Op::kEqualize, 0.6}},
    {{Op::kEqualize, 0}, {Op::kEqualize, 0.8}},
    {{Op::kInvert, 0.6}, {Op::kEqualize, 1}},
    {{Op::kSaturation, 0.6, 4}, {Op::kContrast, 1, 8}},
    {{Op::kRotate, 0.8, 8}, {Op::kSaturation, 1, 2}},
    {{Op::kSaturation, 0.8, 8}, {Op::kSolarize, 0.8, 7}},
    {{Op::kSharpness, 0.4, 7}, {Op::kInvert, 0.6}},
    {{Op::kShearX, 0.6, 5}, {Op::kEqualize, 1}},
    {{Op::kSaturation, 0.4, 0}, {Op::kEqualize, 0.6}},
    {{Op::kEqualize, 0.4}, {Op::kSolarize, 0.2, 4}},
    {{Op::kSolarize, 0.6, 5}, {Op::kAutoContrast, 0.6}},
    {{Op::kInvert, 0.6}, {Op::kEqualize, 1}},
    {{Op::kSaturation, 0.6, 4}, {Op::kContrast, 1, 8}},
    {{Op::kEqualize, 0.8}, {Op::kEqualize, 0.6}},
};

constexpr SubPolicy kCifar10[kSubPolicies] = {
    {{Op::kInvert, 0.1}, {Op::kContrast, 0.2, 6}},
    {{Op::kRotate, 0.7, 2}, {Op::kTranslateX, 0.3, 9}},
    {{Op::kSharpness, 0.8, 1}, {Op::kSharpness, 0.9, 3}},
    {{Op::kShearY, 0.5, 8}, {Op::kTranslateY, 0.7, 9}},
    {{Op::kAutoContrast, 0.5}, {Op::kEqualize, 0.9}},
    {{Op::kShearY, 0.2, 7}, {Op::kPosterize, 0.3, 7}},
    {{Op::kSaturation, 0.4, 3}, {Op::kBrightness, 0.6, 7}},
    {{Op::kSharpness, 0.3, 9}, {Op::kBrightness, 0.7, 9}},
    {{Op::kEqualize, 0.6}, {Op::kEqualize, 0.5}},
    {{Op::kContrast, 0.6, 7}, {Op::kSharpness, 0.6, 5}},
    {{Op::kSaturation, 0.7, 7}, {Op::kTranslateX, 0.5, 8}},
    {{Op::kEqualize, 0.3}, {Op::kAutoContrast, 0.4}},
    {{Op::kTranslateY, 0.4, 3}, {Op::kSharpness, 0.2, 6}},
    {{Op::kBrightness, 0.9, 6}, {Op::kSaturation, 0.2, 8}},
    {{Op::kSolarize, 0.5, 2}, {Op::kInvert, 0}},
    {{Op::kEqualize, 0.2}, {Op::kAutoContrast, 0.6}},
    {{Op::kEqualize, 0.2}, {Op::kEqualize, 0.6}},
    {{Op::kSaturation, 0.9, 9}, {Op::kEqualize, 0.6}},
    {{Op::kAutoContrast, 0.8}, {Op::kSolarize, 0.2, 8}},
    {{Op::kBrightness, 0.1, 3}, {Op::kSaturation, 0.7, 0}},
    {{Op::kSolarize, 0.4, 5}, {Op::kAutoContrast, 0.9}},
    {{Op::kTranslateY, 0.9, 9}, {Op::kTranslateY, 0.7, 9}},
    {{Op::kAutoContrast, 0.9}, {Op::kSolarize, 0.8, 3}},
    {{Op::kEqualize, 0.8}, {Op::kInvert, 0.1}},
    {{Op::kTranslateY, 0.7, 9}, {Op::kAutoContrast, 0.9}},
};

constexpr SubPolicy kSvhn[kSubPolicies] = {
    {{Op::kShearX, 0.9, 4}, {Op::kInvert, 0.2}},
    {{Op::kShearY, 0.9, 8}, {Op::kInvert, 0.7}},
    {{Op::kEqualize, 0.6}, {Op::kSolarize, 0.6, 6}},
    {{Op::kInvert, 0.9}, {Op::kEqualize, 0.6}},
    {{Op::kEqualize, 0.6}, {Op::kRotate, 0.9, 3}},
    {{Op::kShearX, 0.9, 4}, {Op::kAutoContrast, 0.8}},
    {{Op::kShearY, 0.9, 8}, {Op::kInvert, 0.4}},
    {{Op::kShearY, 0.9, 5}, {Op::kSolarize, 0.2, 6}},
    {{Op::kInvert, 0.9}, {Op::kAutoContrast, 0.8}},
    {{Op::kEqualize, 0.6}, {Op::kRotate, 0.9, 3}},
    {{Op::kShearX, 0.9, 4}, {Op::kSolarize, 0.3, 3}},
    {{Op::kShearY, 0.8, 8}, {Op::kInvert, 0.7}},
    {{Op::kEqualize, 0.9}, {Op::kTranslateY, 0.6, 6}},
    {{Op::kInvert, 0.9}, {Op::kEqualize, 0.6}},
    {{Op::kContrast, 0.3, 3}, {Op::kRotate, 0.8, 4}},
    {{Op::kInvert, 0.8}, {Op::kTranslateY, 0, 2}},
    {{Op::kShearY, 0.7, 6}, {Op::kSolarize, 0.4, 8}},
    {{Op::kInvert, 0.6}, {Op::kRotate, 0.8, 4}},
    {{Op::kShearY, 0.3, 7}, {Op::kTranslateX, 0.9, 3}},
    {{Op::kShearX, 0.1, 6}, {Op::kInvert, 0.6}},
    {{Op::kSolarize, 0.7, 2}, {Op::kTranslateY, 0.6, 7}},
    {{Op::kShearY, 0.8, 4}, {Op::kInvert, 0.8}},
    {{Op::kShearX, 0.7, 9}, {Op::kTranslateY, 0.8, 3}},
    {{Op::kShearY, 0.8, 5}, {Op::kAutoContrast, 0.7}},
    {{Op::kShearX, 0.7, 2}, {Op::kInvert, 0.1}},
};
// clang-format on

class AutoAugment : public Policy {
 public:
  explicit AutoAugment(const Spec& spec) : Policy(spec) {
    const SubPolicy* policies[] = {kImageNet, kCifar10, kSvhn};
    sub_policies_ = policies[spec["policy"].Choice<int>({"imagenet", "cifar10", "svhn"})];
  }

  void Draw(Plan& plan, RandomGenerator& random) const override {
    for (const auto& [operation, chance, magnitude] : sub_policies_[random.Below(kSubPolicies)]) {
      if (!random.Chance(chance)) continue;
      Apply(plan, operation, Reach().DrawAmount(operation, magnitude / 9.0, plan.size(), random));
    }
  }

 private:
  const SubPolicy* sub_policies_;
};

const StepType kAutoAugment("AutoAugment", Make<AutoAugment>);

}  // namespace
}  // namespace tfpicpac
