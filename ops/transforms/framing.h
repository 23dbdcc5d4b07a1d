// The moves that geometric steps are made of.
#pragma once

#include <cmath>

#include "ops/transforms/step.h"

namespace tfpicpac {

// For steps that have no options for sampling.
inline const Sampling kPlain;

inline void ResizeTo(Plan& plan, Size size, const Sampling& sampling) {
  const Size from = plan.size();
  plan.Move(Matrix::Scaling(double(size.width) / from.width, double(size.height) / from.height), size,
            sampling);
}

// Shows the window of `size` whose top left is at (x, y). It may reach outside the image.
inline void Frame(Plan& plan, int x, int y, Size size, const Sampling& sampling) {
  plan.Move(Matrix::Translation(-x, -y), size, sampling);
}

// Places the window evenly: inside the image or, along an axis on which the image is smaller, around it.
inline void FrameAtRandom(Plan& plan, Size size, RandomGenerator& random, const Sampling& sampling) {
  const auto offset = [&](int spare) {
    return static_cast<int>(random.Below(std::abs(spare) + 1)) * (spare < 0 ? -1 : 1);
  };
  const int x = offset(plan.size().width - size.width), y = offset(plan.size().height - size.height);
  Frame(plan, x, y, size, sampling);
}

// A rectangle with a share of the image's area in `scale`, and width over height in `ratio`. It may not fit.
inline Size DrawPatch(Size image, Range scale, Range ratio, RandomGenerator& random) {
  const double area = random.Uniform(scale) * image.width * image.height;
  const double aspect = std::exp(random.Uniform({std::log(ratio.low), std::log(ratio.high)}));
  return {Side(std::sqrt(area * aspect)), Side(std::sqrt(area / aspect))};
}

// Applies `matrix` about the image's centre, and keeps the size.
inline void MoveAboutCentre(Plan& plan, const Matrix& matrix, const Sampling& sampling) {
  const Point centre = plan.size().centre();
  plan.Move(Matrix::Translation(centre.x, centre.y) * matrix * Matrix::Translation(-centre.x, -centre.y),
            plan.size(), sampling);
}

inline Plan DrawPartnerOfSameSize(const Plan& plan, RandomGenerator& random) {
  Plan partner = plan.DrawPartner(random);
  if (partner.size() != plan.size()) ResizeTo(partner, plan.size(), kPlain);
  return partner;
}

// A step whose output has the size that its `size` argument gives.
class SizedStep : public Step {
 public:
  explicit SizedStep(const Spec& spec) : size_(ParseSize(spec["size"])), sampling_(ParseSampling(spec)) {}

  Size FixedSize(Size) const override { return size_; }

 protected:
  Size size_;
  Sampling sampling_;
};

}  // namespace tfpicpac
