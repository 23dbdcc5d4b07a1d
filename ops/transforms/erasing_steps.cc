// Steps that paint over rectangles of the image. Labels stay as they are.

#include "ops/pixels/paint.h"
#include "ops/transforms/amounts.h"
#include "ops/transforms/framing.h"

namespace tfpicpac {
namespace {

class Eraser {
 public:
  explicit Eraser(const Spec& fill)
      : noise_(fill.is_string()), fill_(noise_ ? std::vector<float>() : fill.Numbers<float>()) {}

  // Places a patch that fits the image evenly inside it.
  void EraseAtRandom(Plan& plan, Size patch, RandomGenerator& random) const {
    const int x = random.Below(plan.size().width - patch.width + 1);
    const int y = random.Below(plan.size().height - patch.height + 1);
    const Rect rect{x, y, x + patch.width, y + patch.height};
    plan.Recolour([this, rect, key = random.Bits()](Canvas& canvas) {
      if (noise_) return FillRectWithNoise(canvas, rect, key);
      FillRect(canvas, rect, fill_);
    });
  }

 private:
  bool noise_;
  std::vector<float> fill_;
};

// Zhong et al., "Random Erasing Data Augmentation" (2020).
class RandomErasing : public Step {
 public:
  explicit RandomErasing(const Spec& spec)
      : chance_(spec["p"].Number()),
        scale_(ParseRange(spec["scale"])),
        ratio_(ParseRange(spec["ratio"])),
        eraser_(spec["fill"]) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    if (!random.Chance(chance_)) return;
    const Size image = plan.size();
    for (int attempt = 0; attempt < 10; ++attempt) {
      const Size patch = DrawPatch(image, scale_, ratio_, random);
      if (patch.width > image.width || patch.height > image.height) continue;
      return eraser_.EraseAtRandom(plan, patch, random);
    }
  }

 private:
  double chance_;
  Range scale_, ratio_;
  Eraser eraser_;
};

// DeVries and Taylor's Cutout (2017) with several holes, drawn as in Albumentations.
class CoarseDropout : public Step {
 public:
  explicit CoarseDropout(const Spec& spec)
      : holes_(spec["holes"], 0, 10000),
        height_(ParseRange(spec["height"])),
        width_(ParseRange(spec["width"])),
        eraser_(spec["fill"]) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    for (int left = holes_.Draw(random); left > 0; --left) {
      const int height = DrawSide(height_, plan.size().height, random);
      eraser_.EraseAtRandom(plan, {DrawSide(width_, plan.size().width, random), height}, random);
    }
  }

 private:
  // A range below 1 is in shares of the image's `side`, and any other in pixels.
  static int DrawSide(Range range, int side, RandomGenerator& random) {
    if (range.high < 1) return std::max<int>(random.Uniform(range) * side, 0);
    const int low = std::clamp<double>(range.low, 0, side), high = std::clamp<double>(range.high, low, side);
    return low + random.Below(high - low + 1);
  }

  IntegerRange holes_;
  Range height_, width_;
  Eraser eraser_;
};

const StepType kErasingSteps[] = {{"RandomErasing", Make<RandomErasing>},
                                  {"CoarseDropout", Make<CoarseDropout>}};

}  // namespace
}  // namespace tfpicpac
