// Steps that change each pixel's colour, and move nothing.

#include <numeric>

#include "ops/common/error.h"
#include "ops/pixels/adjust.h"
#include "ops/pixels/paint.h"
#include "ops/transforms/step.h"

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

class HsvJitter : public Step {
 public:
  explicit HsvJitter(const Spec& spec)
      : hue_(ParseRange(spec["hue"])),
        saturation_(ParseRange(spec["saturation"])),
        value_(ParseRange(spec["value"])) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    const float turns = random.Uniform(hue_), saturation = random.Uniform(saturation_);
    const float value = random.Uniform(value_);
    plan.Recolour([=](Canvas& canvas) { AdjustHsv(canvas, turns, saturation, value); });
  }

 private:
  Range hue_, saturation_, value_;
};

class RgbShift : public Step {
 public:
  explicit RgbShift(const Spec& spec)
      : ranges_{ParseRange(spec["red"]), ParseRange(spec["green"]), ParseRange(spec["blue"])} {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    std::array<float, 3> levels;
    for (int c = 0; c < 3; ++c) levels[c] = random.Uniform(ranges_[c]);
    plan.Recolour([=](Canvas& canvas) { ShiftRgb(canvas, levels); });
  }

 private:
  Range ranges_[3];
};

// The order is drawn from a key once the pixels are there, since a plan does not know their channels.
void ShuffleColours(Plan& plan, RandomGenerator& random) {
  plan.Recolour([key = random.Bits()](Canvas& canvas) {
    RandomGenerator draws(key);
    std::vector<int> order(canvas.tone.colours);
    std::iota(order.begin(), order.end(), 0);
    for (size_t i = 1; i < order.size(); ++i) std::swap(order[i], order[draws.Below(i + 1)]);
    PermuteColours(canvas, order);
  });
}

class ChannelShuffle : public Step {
 public:
  explicit ChannelShuffle(const Spec& spec)
      : order_(spec["order"].Integers(0, int64_t(spec["order"].Items().size()) - 1)) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    if (order_.empty()) return ShuffleColours(plan, random);
    plan.Recolour([this](Canvas& canvas) {
      if (canvas.tone.colours == 1) return;
      if (size_t(canvas.tone.colours) != order_.size()) {
        Fail(ErrorKind::kBadArgument, "ChannelShuffle's order has ", order_.size(),
             " entries but the image has ", canvas.tone.colours,
             " channels apart from opacity; give one for each");
      }
      PermuteColours(canvas, order_);
    });
  }

 private:
  std::vector<int> order_;
};

// Liu et al., "SSD" (2016), in torchvision's order.
class RandomPhotometricDistort : public Step {
 public:
  explicit RandomPhotometricDistort(const Spec& spec)
      : brightness_(ParseRange(spec["brightness"])),
        contrast_(ParseRange(spec["contrast"])),
        saturation_(ParseRange(spec["saturation"])),
        hue_(ParseRange(spec["hue"])),
        chance_(spec["p"].Number()) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    const auto maybe = [&](void (*adjust)(Canvas&, float), Range range) {
      if (!random.Chance(chance_)) return;
      plan.Recolour([adjust, amount = random.Uniform(range)](Canvas& canvas) { adjust(canvas, amount); });
    };
    const bool contrast_first = random.Chance(0.5);
    maybe(AdjustBrightness, brightness_);
    if (contrast_first) maybe(AdjustContrast, contrast_);
    maybe(AdjustSaturation, saturation_);
    maybe(AdjustHue, hue_);
    if (!contrast_first) maybe(AdjustContrast, contrast_);
    if (random.Chance(chance_)) ShuffleColours(plan, random);
  }

 private:
  Range brightness_, contrast_, saturation_, hue_;
  double chance_;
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
    {"ColorJitter", Make<ColorJitter>},
    {"HSVJitter", Make<HsvJitter>},
    {"RGBShift", Make<RgbShift>},
    {"ChannelShuffle", Make<ChannelShuffle>},
    {"RandomPhotometricDistort", Make<RandomPhotometricDistort>},
    {"RandomGrayscale", Make<RandomGrayscale>},
    {"GaussianNoise", Make<Noise>},
    {"Normalize", Make<Normalization>},
};

}  // namespace
}  // namespace tfpicpac
