// Steps that mix each pixel with its neighbours.

#include <algorithm>
#include <cmath>

#include "ops/common/error.h"
#include "ops/pixels/filters.h"
#include "ops/transforms/amounts.h"

namespace tfpicpac {
namespace {

IntegerRange ParseOddSides(const Spec& spec, int most) {
  if (spec["size"][0].Integer() % 2 == 0) Fail(ErrorKind::kBadArgument, "a blur's size must be odd");
  return {spec["size"], 1, most, /*stride=*/2};
}

// The mean along a line through a square, which is drawn as in Albumentations.
class MotionBlur : public Step {
 public:
  explicit MotionBlur(const Spec& spec)
      : sides_(ParseOddSides(spec, 255)),
        angle_(ParseRange(spec["angle"])),
        centred_(spec["centered"].Flag()) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    const int side = sides_.Draw(random);
    const double radius = side / 2, radians = random.Uniform(angle_) * M_PI / 180;
    Range along{-radius, radius};
    Point middle{0, 0};
    if (!centred_) {
      const double cut = random.Uniform({-radius, radius});
      along = {-radius + std::max(cut, 0.0), radius + std::min(cut, 0.0)};
      middle = {random.Uniform({-radius / 2, radius / 2}), random.Uniform({-radius / 2, radius / 2})};
    }
    const auto nearest = [=](double at) {
      return static_cast<int>(std::clamp(std::round(at), -radius, radius));
    };
    std::vector<Offset> line;
    for (int i = 0; i < side; ++i) {
      const double at = along.low + (along.high - along.low) * i / std::max(side - 1, 1);
      line.push_back(
          {nearest(middle.x + at * std::cos(radians)), nearest(middle.y - at * std::sin(radians))});
    }
    line.erase(std::unique(line.begin(), line.end()), line.end());
    plan.Recolour([line = std::move(line)](Canvas& canvas) { AverageAt(canvas, line); });
  }

 private:
  IntegerRange sides_;
  Range angle_;
  bool centred_;
};

std::unique_ptr<Step> MakeGaussianBlur(const Spec& spec) {
  return AdjustBy(ParseRange(spec["sigma"]),
                  [](Canvas& canvas, float sigma) { GaussianBlur(canvas, sigma); });
}

const StepType kFilterSteps[] = {
    {"GaussianBlur", MakeGaussianBlur},
    {"BoxBlur", [](const Spec& spec) { return AdjustBy(ParseOddSides(spec, 255), BoxBlur); }},
    {"MedianBlur", [](const Spec& spec) { return AdjustBy(ParseOddSides(spec, 31), MedianBlur); }},
    {"MotionBlur", Make<MotionBlur>},
    {"Sharpness", [](const Spec& spec) { return AdjustBy(ParseRange(spec["factor"]), AdjustSharpness); }},
    {"JPEGCompression",
     [](const Spec& spec) { return AdjustBy(IntegerRange(spec["quality"], 1, 100), CompressAsJpeg); }},
};

}  // namespace
}  // namespace tfpicpac
