// Steps that bring other images into the sample's.

#include <algorithm>
#include <cmath>

#include "ops/transforms/framing.h"

namespace tfpicpac {
namespace {

// The logarithm of a gamma variate (Marsaglia and Tsang, 2000). For a small shape the variate would
// underflow.
double DrawLogGamma(double shape, RandomGenerator& random) {
  const auto log_uniform = [&] { return std::log(1 - random.Uniform()); };
  const double boost = shape < 1 ? log_uniform() / shape : 0;
  const double d = shape + (shape < 1) - 1.0 / 3;
  while (true) {
    const double radius = std::sqrt(-2 * log_uniform()),
                 normal = radius * std::cos(2 * M_PI * random.Uniform());
    const double v = std::pow(1 + normal / std::sqrt(9 * d), 3);
    if (v > 0 && log_uniform() < normal * normal / 2 + d - d * v + d * std::log(v))
      return std::log(d * v) + boost;
  }
}

double DrawBeta(double alpha, RandomGenerator& random) {
  const double a = DrawLogGamma(alpha, random), b = DrawLogGamma(alpha, random);
  return 1 / (1 + std::exp(b - a));
}

double ParseAlpha(const Spec& spec) { return std::clamp(spec["alpha"].Number(), 1e-3, 1e6); }

// Zhang et al., "mixup: Beyond Empirical Risk Minimization" (2018).
class MixUp : public Step {
 public:
  explicit MixUp(const Spec& spec) : alpha_(ParseAlpha(spec)) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    // The sample keeps the larger share, so that an epoch shows every record. The pairs are distributed the
    // same.
    const double share = DrawBeta(alpha_, random);
    plan.Blend(DrawPartnerOfSameSize(plan, random), std::min(share, 1 - share));
  }

 private:
  double alpha_;
};

// Yun et al., "CutMix" (2019): the patch's centre is anywhere, and the patch is cut to the image.
class CutMix : public Step {
 public:
  explicit CutMix(const Spec& spec) : alpha_(ParseAlpha(spec)) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    const double side = std::sqrt(DrawBeta(alpha_, random));
    const auto draw_span = [&](int length) {
      const double centre = random.Uniform() * length, reach = side * length / 2;
      return std::pair<int, int>(std::lround(std::max(centre - reach, 0.0)),
                                 std::lround(std::min<double>(centre + reach, length)));
    };
    const auto [x0, x1] = draw_span(plan.size().width);
    const auto [y0, y1] = draw_span(plan.size().height);
    if (x0 == x1 || y0 == y1) return;
    Plan partner = DrawPartnerOfSameSize(plan, random);
    Frame(partner, x0, y0, {x1 - x0, y1 - y0}, kPlain);
    plan.Cover(std::move(partner), x0, y0);
  }

 private:
  double alpha_;
};

// Bochkovskiy et al., "YOLOv4" (2020): four images meet at a random point.
class Mosaic : public SizedStep {
 public:
  explicit Mosaic(const Spec& spec)
      : SizedStep(spec), centre_(ParseRange(spec["center"])), resize_(spec["resize"].Flag()) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    const auto draw_split = [&](int length) {
      return std::max(std::min(Side(random.Uniform(centre_) * length), length - 1), 1);
    };
    const int x = draw_split(size_.width), y = draw_split(size_.height);
    const auto [width, height] = size_;
    const Rect tiles[] = {{0, 0, x, y}, {x, 0, width, y}, {0, y, x, height}, {x, y, width, height}};
    const Rect& own = tiles[random.Below(4)];
    Fit(plan, own, random);
    Frame(plan, -own.x0, -own.y0, size_, sampling_);
    for (const Rect& tile : tiles) {
      if (&tile == &own) continue;
      Plan partner = plan.DrawPartner(random);
      Fit(partner, tile, random);
      plan.Cover(std::move(partner), tile.x0, tile.y0);
    }
  }

 private:
  void Fit(Plan& plan, const Rect& tile, RandomGenerator& random) const {
    const Size size{tile.width(), tile.height()}, image = plan.size();
    if (!resize_) {
      return Frame(plan, tile.x0 ? 0 : image.width - size.width, tile.y0 ? 0 : image.height - size.height,
                   size, sampling_);
    }
    const double scale = std::min(double(image.width) / size.width, double(image.height) / size.height);
    FrameAtRandom(plan, {Side(size.width * scale), Side(size.height * scale)}, random, sampling_);
    ResizeTo(plan, size, sampling_);
  }

  Range centre_;
  bool resize_;
};

const StepType kMixingSteps[] = {{"MixUp", Make<MixUp>}, {"CutMix", Make<CutMix>}, {"Mosaic", Make<Mosaic>}};

}  // namespace
}  // namespace tfpicpac
