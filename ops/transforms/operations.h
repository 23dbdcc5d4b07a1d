// The operations that RandAugment, TrivialAugment and AutoAugment choose from.
#pragma once

#include "ops/transforms/step.h"

namespace tfpicpac {

// The amount of a shear is its slope, of a translation pixels, and of a rotation degrees. The others take
// what the functions in ops/pixels do.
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
  kInvert,
  kSolarizeAdd,
};

// torchvision's amounts at full strength. They are RandAugment's and AutoAugment's unless they are changed.
struct Reach {
  double shear = 0.3;
  double shift = 0;  // pixels, or 0 for 150/331 of the image's side
  double degrees = 30;
  double factor = 0.9;  // to each side of 1
  int bits = 4;         // that are dropped

  // Returns the amount at a strength from 0 to 1, and draws its sign.
  double DrawAmount(Operation operation, double strength, Size image, RandomGenerator& random) const;
};

// A step that is made of those operations.
class Policy : public Step {
 protected:
  // The point that a shear leaves in place. torchvision's and timm's is the corner.
  enum class Pivot { kCorner, kCentre };

  explicit Policy(const Spec& spec, Pivot pivot = Pivot::kCorner)
      : sampling_(ParseSampling(spec)), pivot_(pivot) {}

  void Apply(Plan& plan, Operation operation, double amount) const;

 private:
  Sampling sampling_;
  Pivot pivot_;
};

}  // namespace tfpicpac
