// Steps that change values and move nothing.

#include "ops/pixels/adjust.h"
#include "ops/pixels/paint.h"
#include "ops/transforms/framing.h"

namespace tfpicpac {
namespace {

class ColorJitter : public Step {
 public:
  explicit ColorJitter(const Spec& spec) {
    const auto add = [&](const char* name, double neutral, Adjust adjust) {
      const Range range = ParseRange(spec[name]);
      if (range.low != neutral || range.high != neutral) parts_.push_back({adjust, range});
    };
    add("brightness", 1, AdjustBrightness);
    add("contrast", 1, AdjustContrast);
    add("saturation", 1, AdjustSaturation);
    add("hue", 0, AdjustHue);
  }

  void Draw(Plan& plan, RandomGenerator& random) const override {
    int order[] = {0, 1, 2, 3};
    for (size_t i = 0; i < parts_.size(); ++i) {
      std::swap(order[i], order[i + random.Below(parts_.size() - i)]);
      const Part& part = parts_[order[i]];
      plan.Recolour(
          [&part, amount = random.Uniform(part.range)](Canvas& canvas) { part.adjust(canvas, amount); });
    }
  }

 private:
  using Adjust = void (*)(Canvas&, float);
  struct Part {
    Adjust adjust;
    Range range;
  };
  std::vector<Part> parts_;
};

class RandomGrayscale : public Step {
 public:
  explicit RandomGrayscale(const Spec& spec) : chance_(spec["p"].Number()) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    if (random.Chance(chance_)) plan.Recolour([](Canvas& canvas) { AdjustSaturation(canvas, 0); });
  }

 private:
  double chance_;
};

class Blur : public Step {
 public:
  explicit Blur(const Spec& spec) : sigma_(ParseRange(spec["sigma"])) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    plan.Recolour([sigma = random.Uniform(sigma_)](Canvas& canvas) { GaussianBlur(canvas, sigma); });
  }

 private:
  Range sigma_;
};

class Noise : public Step {
 public:
  explicit Noise(const Spec& spec) : deviation_(ParseRange(spec["std"])) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    const double deviation = random.Uniform(deviation_);
    plan.Recolour(
        [deviation, key = random.Bits()](Canvas& canvas) { AddGaussianNoise(canvas, deviation, key); });
  }

 private:
  Range deviation_;
};

// Zhong et al., "Random Erasing Data Augmentation" (2020).
class RandomErasing : public Step {
 public:
  explicit RandomErasing(const Spec& spec)
      : chance_(spec["p"].Number()),
        scale_(ParseRange(spec["scale"])),
        ratio_(ParseRange(spec["ratio"])),
        noise_(spec["fill"].is_string()),
        fill_(noise_ ? std::vector<float>() : spec["fill"].Numbers<float>()) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    if (!random.Chance(chance_)) return;
    const Size image = plan.size();
    for (int attempt = 0; attempt < 10; ++attempt) {
      const Size patch = DrawPatch(image, scale_, ratio_, random);
      if (patch.width > image.width || patch.height > image.height) continue;
      const int x = random.Below(image.width - patch.width + 1),
                y = random.Below(image.height - patch.height + 1);
      const Rect rect{x, y, x + patch.width, y + patch.height};
      return plan.Recolour([this, rect, key = random.Bits()](Canvas& canvas) {
        noise_ ? FillRectWithNoise(canvas, rect, key) : FillRect(canvas, rect, fill_);
      });
    }
  }

 private:
  double chance_;
  Range scale_, ratio_;
  bool noise_;
  std::vector<float> fill_;
};

class Normalization : public Step {
 public:
  explicit Normalization(const Spec& spec)
      : mean_(spec["mean"].Numbers<float>()),
        deviation_(spec["std"].Numbers<float>()),
        shares_of_white_(spec["shares_of_white"].Flag()) {}

  void Draw(Plan& plan, RandomGenerator&) const override {
    plan.Recolour([this](Canvas& canvas) {
      // Only an unsigned type or a `value_range` says what white is. Other values are taken as they are.
      const bool has_white = canvas.tone.bounded || canvas.tone.white == 255;
      Normalize(canvas, mean_, deviation_, shares_of_white_ && has_white ? canvas.tone.white : 1);
    });
  }

 private:
  std::vector<float> mean_, deviation_;
  bool shares_of_white_;
};

const StepType kColourSteps[] = {
    {"ColorJitter", Make<ColorJitter>},     {"RandomGrayscale", Make<RandomGrayscale>},
    {"GaussianBlur", Make<Blur>},           {"GaussianNoise", Make<Noise>},
    {"RandomErasing", Make<RandomErasing>}, {"Normalize", Make<Normalization>},
};

}  // namespace
}  // namespace tfpicpac
