// Steps that move pixels by a displacement field.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/common/simd.h"
#include "ops/transforms/step.h"

namespace tfpicpac {
namespace {

// Along one axis, how the corners of a field's cells weigh noise whose samples are one deviation of a
// Gaussian apart. The sums are then distributed as noise in every pixel is, once that Gaussian has blurred
// it.
class NoiseBlur {
 public:
  static constexpr int kTaps = 8;

  NoiseBlur(int length, double sigma)
      // Cells this small leave no kinks to see.
      : cells_(static_cast<int>(std::ceil(length / std::clamp(sigma / 2, 1.0, 8.0)))),
        firsts_(cells_ + 1),
        weights_(firsts_.size()) {
    const double spacing = length / sigma / cells_;
    // Interpolating between the corners loses variance, which they make up for.
    const double kept = 1 - (1 - std::exp(-spacing * spacing / 4)) / 3;
    for (int corner = 0; corner <= cells_; ++corner) {
      firsts_[corner] = static_cast<int>(corner * spacing);
      for (int tap = 0; tap < kTaps; ++tap) {
        const double distance = firsts_[corner] + tap - (kTaps / 2 - 1) - corner * spacing;
        weights_[corner][tap] = std::exp(-distance * distance / 2) / std::sqrt(std::sqrt(M_PI) * kept);
      }
    }
  }

  int cells() const { return cells_; }
  int samples() const { return firsts_.back() + kTaps; }
  int first(int corner) const { return firsts_[corner]; }
  // They turn noise of deviation 1 into displacements of deviation 1.
  const std::array<float, kTaps>& weights(int corner) const { return weights_[corner]; }

 private:
  int cells_;
  std::vector<int> firsts_;
  std::vector<std::array<float, kTaps>> weights_;
};

// The sum of four uniform numbers, with deviation 1. A blur of such noise is as good as normal.
float DrawNoise(RandomGenerator& random) {
  const uint64_t bits = random.Bits();
  const int sum = (bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF) + (bits >> 48);
  return (sum - 2 * 0xFFFF) * (std::sqrt(3.f) / 0x10000);
}

std::vector<float> DrawBlurredNoise(const NoiseBlur& across, const NoiseBlur& down, float deviation,
                                    RandomGenerator& random) {
  const size_t width = across.cells() + 1;
  std::vector<float> noise(across.samples()), rows(down.samples() * width);
  for (int row = 0; row < down.samples(); ++row) {
    for (float& value : noise) value = DrawNoise(random) * deviation;
    for (size_t x = 0; x < width; ++x) {
      const auto& weights = across.weights(x);
      rows[row * width + x] =
          std::inner_product(weights.begin(), weights.end(), &noise[across.first(x)], 0.f);
    }
  }
  std::vector<float> blurred((down.cells() + 1) * width);
  for (int y = 0; y <= down.cells(); ++y) {
    Vectorized([=, in = &rows[down.first(y) * width], weights = down.weights(y), out = &blurred[y * width]] {
#pragma GCC ivdep
      for (size_t x = 0; x < width; ++x) {
        for (int tap = 0; tap < NoiseBlur::kTaps; ++tap) out[x] += in[tap * width + x] * weights[tap];
      }
    });
  }
  return blurred;
}

// The field whose corners show the points `source(column, row)`.
template <typename Source>
std::shared_ptr<Field> Tabulate(Size size, Size cells, Source source) {
  std::vector<float> dx, dy;
  for (int row = 0; row <= cells.height; ++row) {
    for (int column = 0; column <= cells.width; ++column) {
      const Point shown = source(column, row);  // in shares of the width and the height
      dx.push_back((shown.x - double(column) / cells.width) * size.width);
      dy.push_back((shown.y - double(row) / cells.height) * size.height);
    }
  }
  return std::make_shared<Field>(size, cells, std::move(dx), std::move(dy));
}

// A spec need not have come through Python's checks, and a field past these limits could fold.
Range ParseWithin(const Spec& pair, double least, double most) {
  const Range range = ParseRange(pair);
  return {std::clamp(range.low, least, most), std::clamp(range.high, least, most)};
}

// Simard, Steinkraus and Platt, "Best Practices for Convolutional Neural Networks" (2003), with torchvision's
// scale: noise that is uniform within alpha / 2 pixels either way, blurred.
class ElasticTransform : public Step {
 public:
  explicit ElasticTransform(const Spec& spec)
      : sigma_(std::clamp(spec["sigma"].Number(), 1.0, 1e4)),
        deviation_(std::clamp(spec["alpha"].Number(), 0.0, 1e9) / std::sqrt(12) /
                   (2 * sigma_ * std::sqrt(M_PI))),
        sampling_(ParseSampling(spec)) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    const NoiseBlur across(plan.size().width, sigma_), down(plan.size().height, sigma_);
    std::vector<float> dx = DrawBlurredNoise(across, down, deviation_, random);
    std::vector<float> dy = DrawBlurredNoise(across, down, deviation_, random);
    Field field(plan.size(), {across.cells(), down.cells()}, std::move(dx), std::move(dy));
    field.KeepStretchAbove(0.1);
    plan.Distort({std::make_shared<Field>(std::move(field)), &sampling_});
  }

 private:
  double sigma_, deviation_;
  Sampling sampling_;
};

// Equal columns and rows of the output show unequal ones of the input.
class GridDistortion : public Step {
 public:
  explicit GridDistortion(const Spec& spec)
      : cells_(spec["cells"].Integer(1, 256)),
        distortion_(ParseWithin(spec["distortion"], -0.9, 1)),
        sampling_(ParseSampling(spec)) {
    sampling_.border = Border::kEdge;  // the image's edges stay where they are
  }

  void Draw(Plan& plan, RandomGenerator& random) const override {
    const std::vector<double> columns = DrawLines(random), rows = DrawLines(random);
    const auto source = [&](int column, int row) { return Point{columns[column], rows[row]}; };
    plan.Distort({Tabulate(plan.size(), {cells_, cells_}, source), &sampling_});
  }

 private:
  // From 0 to 1.
  std::vector<double> DrawLines(RandomGenerator& random) const {
    std::vector<double> lines{0};
    for (int i = 0; i < cells_; ++i) lines.push_back(lines.back() + 1 + random.Uniform(distortion_));
    const double total = lines.back();
    for (double& line : lines) line /= total;
    return lines;
  }

  int cells_;
  Range distortion_;
  Sampling sampling_;
};

// A lens's radial distortion, in Albumentations' two models.
class OpticalDistortion : public Step {
 public:
  explicit OpticalDistortion(const Spec& spec)
      : distortion_(ParseWithin(spec["distortion"], -0.3, 2)),
        fisheye_(spec["mode"].Choice<bool>({"camera", "fisheye"})),
        sampling_(ParseSampling(spec)) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    constexpr int kCells = 64;
    const double k = random.Uniform(distortion_), width = plan.size().width, height = plan.size().height;
    const double width_share = width * width / (width * width + height * height);
    const auto source = [&](int column, int row) {
      const double x = double(column) / kCells - 0.5, y = double(row) / kCells - 0.5;
      // The squared radius: for a fisheye in half diagonals, and otherwise in widths and heights.
      const double squared = fisheye_ ? 4 * (x * x * width_share + y * y * (1 - width_share)) : x * x + y * y;
      const double factor = 1 + k * (fisheye_ ? squared : squared + squared * squared);
      return Point{0.5 + x * factor, 0.5 + y * factor};
    };
    plan.Distort({Tabulate(plan.size(), {kCells, kCells}, source), &sampling_});
  }

 private:
  Range distortion_;
  bool fisheye_;
  Sampling sampling_;
};

const StepType kDistortingSteps[] = {
    {"ElasticTransform", Make<ElasticTransform>},
    {"GridDistortion", Make<GridDistortion>},
    {"OpticalDistortion", Make<OpticalDistortion>},
};

}  // namespace
}  // namespace tfpicpac
