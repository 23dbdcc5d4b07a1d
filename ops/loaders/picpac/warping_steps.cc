// Steps that flip, turn and shear.

#include <cmath>

#include "ops/loaders/picpac/step.h"

namespace tfpicpac::picpac {
namespace {

void WarpAboutCentre(Work& work, const Matrix& matrix, Border border) {
  ForEachSpatial(work, [&](Facet& facet) {
    const int x = facet.size().width / 2, y = facet.size().height / 2;
    const Matrix whole = Matrix::Translation(x, y) * matrix * Matrix::Translation(-x, -y);
    if (facet.annotation) facet.annotation->Warp(whole, facet.size());
    if (facet.pixels) facet.pixels->Warp(whole, facet.kind == FacetKind::kLabel, border);
  });
}

class RandomFlip : public Step {
 public:
  explicit RandomFlip(const Spec& spec)
      : horizontal_(spec["horizontal"].Flag()),
        vertical_(spec["vertical"].Flag()),
        transpose_(spec["transpose"].Flag()) {}

  int draws() const override { return horizontal_ + vertical_ + transpose_; }

  void Apply(Work& work, Generator random) const override {
    for (const bool horizontally : {true, false}) {
      if (!(horizontally ? horizontal_ : vertical_) || !random.Coin()) continue;
      ForEachSpatial(work, [&](Facet& facet) {
        if (facet.annotation) facet.annotation->Mirror(horizontally);
        if (facet.pixels) facet.pixels->Mirror(horizontally);
      });
    }
    if (!transpose_ || !random.Coin()) return;
    ForEachSpatial(work, [&](Facet& facet) {
      const auto [width, height] = facet.size();
      if (facet.annotation) facet.annotation->Warp(Matrix::Affine(0, 1, 0, 1, 0, 0), {height, width});
      if (facet.pixels) facet.pixels->Transpose();
    });
  }

 private:
  bool horizontal_, vertical_, transpose_;
};

class RandomRotate : public Step {
 public:
  explicit RandomRotate(const Spec& spec) : degrees_(spec["degrees"]), border_(ParseBorder(spec)) {}

  int draws() const override { return 1; }

  void Apply(Work& work, Generator random) const override {
    WarpAboutCentre(work, Matrix::Rotation(degrees_.Draw(random)), border_);
  }

 private:
  Interval degrees_;
  Border border_;
};

class RandomAffine : public Step {
 public:
  explicit RandomAffine(const Spec& spec)
      : degrees_(spec["rotate"]),
        scale_(spec["scale"]),
        shear_(spec["shear"]),
        shift_(spec["shift"]),
        border_(ParseBorder(spec)) {}

  int draws() const override { return 5; }

  void Apply(Work& work, Generator random) const override {
    const double degrees = degrees_.Draw(random), scale = scale_.Draw(random);
    const double slant = std::tan(shear_.Draw(random) * M_PI / 180);
    const double x = shift_.Draw(random), y = shift_.Draw(random);
    WarpAboutCentre(work,
                    Matrix::Translation(x, y) * Matrix::Rotation(degrees) *
                        Matrix::Affine(scale, scale * slant, 0, 0, scale, 0),
                    border_);
  }

 private:
  Interval degrees_, scale_, shear_, shift_;
  Border border_;
};

const StepType kWarpingSteps[] = {
    {"augment.flip", Make<RandomFlip>},
    {"augment.rotate", Make<RandomRotate>},
    {"augment.affine", Make<RandomAffine>},
};

}  // namespace
}  // namespace tfpicpac::picpac
