// Resizes whose sizes are rounded as another library rounds them.

#include <algorithm>
#include <cmath>

#include "ops/transforms/framing.h"

namespace tfpicpac {
namespace {

class Rescaling : public Step {
 public:
  explicit Rescaling(const Spec& spec) : sampling_(ParseSampling(spec)) {}

  void Draw(Plan& plan, RandomGenerator&) const override {
    ResizeTo(plan, FixedSize(plan.size()), sampling_);
  }
  Size FixedSize(Size input) const override {
    return input.width ? Scaled(input.width, input.height) : input;
  }

 private:
  virtual Size Scaled(double width, double height) const = 0;

  Sampling sampling_;
};

// neuralgym's: just large enough to hold `size`, rounding up. It shrinks only if `shrink` is set.
class ResizeToCover : public Rescaling {
 public:
  explicit ResizeToCover(const Spec& spec)
      : Rescaling(spec), size_(ParseSize(spec["size"])), shrink_(spec["shrink"].Flag()) {}

 private:
  Size Scaled(double width, double height) const override {
    const double factor = std::max({size_.width / width, size_.height / height, shrink_ ? 0.0 : 1.0});
    return {Side(std::ceil(width * factor)), Side(std::ceil(height * factor))};
  }

  Size size_;
  bool shrink_;
};

// mmcv's: each side grows to the next multiple.
class ResizeToMultiple : public Rescaling {
 public:
  explicit ResizeToMultiple(const Spec& spec) : Rescaling(spec), multiple_(spec["multiple"].Integer(1)) {}

 private:
  Size Scaled(double width, double height) const override {
    return {Side(std::ceil(width / multiple_) * multiple_), Side(std::ceil(height / multiple_) * multiple_)};
  }

  double multiple_;
};

// mmsegmentation's Resize when the scale is a `ratio` of the image's own size, or has a `min_size`.
class ResizeByRatio : public Rescaling {
 public:
  explicit ResizeByRatio(const Spec& spec)
      : Rescaling(spec),
        ratio_(spec["ratio"].Number()),
        min_size_(spec["min_size"].Number()),
        keep_ratio_(spec["keep_ratio"].Flag()) {}

 private:
  Size Scaled(double width, double height) const override {
    if (!keep_ratio_) return {Side(std::floor(width * ratio_)), Side(std::floor(height * ratio_))};
    const auto [shorter, longer] = std::minmax(width, height);
    const double least = std::max(std::floor(shorter * ratio_), min_size_);
    const double most = min_size_ ? least * longer / shorter : std::floor(longer * ratio_);
    const double factor = std::min(most / longer, least / shorter);
    return {Side(width * factor), Side(height * factor)};
  }

  double ratio_, min_size_;
  bool keep_ratio_;
};

const StepType kSizingSteps[] = {
    {"ResizeToCover", Make<ResizeToCover>},
    {"ResizeToMultiple", Make<ResizeToMultiple>},
    {"ResizeByRatio", Make<ResizeByRatio>},
};

}  // namespace
}  // namespace tfpicpac
