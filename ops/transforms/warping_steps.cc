// Steps that flip, turn and distort.

#include <algorithm>
#include <cmath>

#include "ops/common/error.h"
#include "ops/transforms/framing.h"

namespace tfpicpac {
namespace {

class RandomFlip : public Step {
 public:
  explicit RandomFlip(const Spec& spec)
      : mode_(spec["mode"].Choice<Mode>({"horizontal", "vertical", "horizontal_and_vertical"})),
        chance_(spec["p"].Number()) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    if (mode_ != kVertical && random.Chance(chance_)) MoveAboutCentre(plan, Matrix::Scaling(-1, 1), kPlain);
    if (mode_ != kHorizontal && random.Chance(chance_)) MoveAboutCentre(plan, Matrix::Scaling(1, -1), kPlain);
  }

 private:
  enum Mode { kHorizontal, kVertical, kBoth } mode_;
  double chance_;
};

class RandomRotate90 : public Step {
 public:
  explicit RandomRotate90(const Spec& spec) : turns_(spec["turns"].Integers(0, 3)) {
    if (turns_.empty()) Fail(ErrorKind::kBadArgument, "RandomRotate90 has no turns to choose from");
  }

  void Draw(Plan& plan, RandomGenerator& random) const override {
    constexpr int kOrientations[] = {1, 8, 3, 6};  // EXIF's names for anticlockwise quarter turns
    const Warp turn = Upright(plan.size(), kOrientations[turns_[random.Below(turns_.size())]]);
    plan.Move(turn.matrix, turn.size, kPlain);
  }

  Size FixedSize(Size input) const override {
    const size_t odd = std::count_if(turns_.begin(), turns_.end(), [](int turns) { return turns % 2; });
    if (odd == turns_.size()) return {input.height, input.width};
    return odd == 0 || input.width == input.height ? input : Size{};
  }

 private:
  std::vector<int> turns_;
};

class RandomAffine : public Step {
 public:
  explicit RandomAffine(const Spec& spec)
      : rotation_(ParseRange(spec["rotation"])),
        scale_(ParseRange(spec["scale"])),
        translation_(ParseRange(spec["translation"])),
        shear_(ParseRange(spec["shear"])),
        sampling_(ParseSampling(spec)) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    const double angle = random.Uniform(rotation_), scale = random.Uniform(scale_);
    const double dx = random.Uniform(translation_) * plan.size().width;
    const double dy = random.Uniform(translation_) * plan.size().height;
    const double slant_x = std::tan(random.Uniform(shear_) * M_PI / 180);
    const double slant_y = std::tan(random.Uniform(shear_) * M_PI / 180);
    // One shear after the other keeps the area, so no pair of angles can collapse the image.
    const Matrix shear = Matrix::Affine(1, 0, 0, slant_y, 1, 0) * Matrix::Affine(1, slant_x, 0, 0, 1, 0);
    MoveAboutCentre(
        plan, Matrix::Translation(dx, dy) * Matrix::Rotation(angle) * shear * Matrix::Scaling(scale, scale),
        sampling_);
  }

 private:
  Range rotation_, scale_, translation_, shear_;
  Sampling sampling_;
};

class RandomPerspective : public Step {
 public:
  explicit RandomPerspective(const Spec& spec)
      : distortion_(spec["distortion"].Number()), sampling_(ParseSampling(spec)) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    const Size size = plan.size();
    // Above a distortion of a half, a corner can cross a diagonal; such a draw is made again.
    for (int attempt = 0; attempt < 20; ++attempt) {
      auto corners = size.corners();
      for (Point& corner : corners) {
        corner.x += (size.centre().x - corner.x) * distortion_ * random.Uniform();
        corner.y += (size.centre().y - corner.y) * distortion_ * random.Uniform();
      }
      if (IsConvex(corners)) return plan.Move(Matrix::Homography(size, corners), size, sampling_);
    }
  }

 private:
  static bool IsConvex(const std::array<Point, 4>& corners) {
    for (int i = 0; i < 4; ++i) {
      const Point a = corners[i], b = corners[(i + 1) % 4], c = corners[(i + 2) % 4];
      if ((b.x - a.x) * (c.y - b.y) <= (b.y - a.y) * (c.x - b.x)) return false;
    }
    return true;
  }

  double distortion_;
  Sampling sampling_;
};

const StepType kWarpingSteps[] = {
    {"RandomFlip", Make<RandomFlip>},
    {"RandomRotate90", Make<RandomRotate90>},
    {"RandomAffine", Make<RandomAffine>},
    {"RandomPerspective", Make<RandomPerspective>},
};

}  // namespace
}  // namespace tfpicpac
