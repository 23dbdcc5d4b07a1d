#include "ops/transforms/operations.h"

#include <cmath>

#include "ops/pixels/adjust.h"
#include "ops/pixels/filters.h"
#include "ops/pixels/levels.h"
#include "ops/transforms/framing.h"

namespace tfpicpac {

double Reach::DrawAmount(Operation operation, double strength, Size image, RandomGenerator& random) const {
  const double signed_strength = random.Chance(0.5) ? -strength : strength;
  const auto whole_shift = [&](int side) {
    return std::trunc(shift ? signed_strength * shift : signed_strength * side * 150 / 331);
  };
  switch (operation) {
    case Operation::kShearX:
    case Operation::kShearY:
      return shear * signed_strength;
    case Operation::kTranslateX:
      return whole_shift(image.width);
    case Operation::kTranslateY:
      return whole_shift(image.height);
    case Operation::kRotate:
      return degrees * signed_strength;
    case Operation::kPosterize:
      return 8 - std::lround(bits * strength);
    case Operation::kSolarize:
      return static_cast<float>(1 - strength) * 255;
    default:
      return 1 + factor * signed_strength;
  }
}

void Policy::Apply(Plan& plan, Operation operation, double amount) const {
  const auto move = [&](const Matrix& matrix) { MoveAboutCentre(plan, matrix, sampling_); };
  const auto shear = [&](const Matrix& matrix) {
    if (pivot_ == Pivot::kCentre) return move(matrix);
    plan.Move(matrix, plan.size(), sampling_);
  };
  const auto recolour = [&](auto adjust) { plan.Recolour([=](Canvas& canvas) { adjust(canvas, amount); }); };
  switch (operation) {
    case Operation::kIdentity:
      return;
    case Operation::kShearX:
      return shear(Matrix::Affine(1, amount, 0, 0, 1, 0));
    case Operation::kShearY:
      return shear(Matrix::Affine(1, 0, 0, amount, 1, 0));
    case Operation::kTranslateX:
      return move(Matrix::Translation(amount, 0));
    case Operation::kTranslateY:
      return move(Matrix::Translation(0, amount));
    case Operation::kRotate:
      return move(Matrix::Rotation(amount));
    case Operation::kBrightness:
      return recolour(AdjustBrightness);
    case Operation::kSaturation:
      return recolour(AdjustSaturation);
    case Operation::kContrast:
      return recolour(AdjustContrast);
    case Operation::kSharpness:
      return recolour(AdjustSharpness);
    case Operation::kPosterize:
      return recolour(Posterize);
    case Operation::kSolarize:
      return recolour(Solarize);
    case Operation::kSolarizeAdd:
      return recolour(SolarizeAdd);
    case Operation::kAutoContrast:
      return plan.Recolour(AutoContrast);
    case Operation::kEqualize:
      return plan.Recolour(Equalize);
    case Operation::kInvert:
      return plan.Recolour(Invert);
  }
}

}  // namespace tfpicpac
