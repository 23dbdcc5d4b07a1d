// Steps that resize, pad and crop.

#include <algorithm>
#include <cmath>

#include "ops/transforms/framing.h"

namespace tfpicpac {
namespace {

bool Centred(const Spec& spec) { return spec["align"].Choice<bool>({"top_left", "center"}); }

// Of an odd difference, the extra pixel is cut from, or added to, the right and the bottom.
void FrameAligned(Plan& plan, Size size, bool centred, const Sampling& sampling) {
  const Size from = plan.size();
  Frame(plan, centred * (from.width - size.width) / 2, centred * (from.height - size.height) / 2, size,
        sampling);
}

// A length in pixels: one number, (low, high) with both included, or a longer list to choose from.
class Length {
 public:
  explicit Length(const Spec& spec) {
    if (spec.is_list()) {
      values_ = spec.Integers(1);
    } else if (!spec.null()) {
      values_.push_back(spec.Integer(1));
    }
  }

  bool random() const { return values_.size() > 1; }

  // Infinite if none was given. One that is not random takes nothing from the generator.
  double Draw(RandomGenerator& generator) const {
    if (!random()) return values_.empty() ? INFINITY : double(values_[0]);
    if (values_.size() == 2) return values_[0] + generator.Below(values_[1] - values_[0] + 1);
    return values_[generator.Below(values_.size())];
  }

 private:
  std::vector<int> values_;
};

class Resize : public Step {
 public:
  explicit Resize(const Spec& spec)
      : size_(ParseSize(spec["size"])),
        short_side_(spec["short_side"]),
        long_side_(spec["long_side"]),
        height_(spec["height"]),
        width_(spec["width"]),
        letterbox_(spec["letterbox"].Flag()),
        centred_(Centred(spec)),
        sampling_(ParseSampling(spec)) {
    if (const Spec& scale = spec["scale"]; !scale.null()) {
      scale_ = scale.is_list() ? ParseRange(scale) : Range{scale.Number(), scale.Number()};
    }
  }

  void Draw(Plan& plan, RandomGenerator& random) const override {
    ResizeTo(plan, Scaled(plan.size(), random), sampling_);
    if (letterbox_) FrameAligned(plan, size_, centred_, sampling_);
  }

  Size FixedSize(Size input) const override {
    if (size_.width || !input.width || IsRandom()) return size_;
    RandomGenerator unused(0);
    return Scaled(input, unused);
  }

 private:
  bool IsRandom() const {
    return short_side_.random() || long_side_.random() || height_.random() || width_.random() ||
           scale_.low < scale_.high;
  }

  Size Scaled(Size input, RandomGenerator& random) const {
    if (size_.width && !letterbox_) return size_;
    const double width = input.width, height = input.height;
    const double scale = letterbox_
                             ? std::min(size_.width / width, size_.height / height)
                             : std::min({short_side_.Draw(random) / std::min(width, height),
                                         long_side_.Draw(random) / std::max(width, height),
                                         height_.Draw(random) / height, width_.Draw(random) / width,
                                         scale_.low < scale_.high ? random.Uniform(scale_) : scale_.low});
    return {Side(width * scale), Side(height * scale)};
  }

  Size size_;
  Length short_side_, long_side_, height_, width_;
  Range scale_{INFINITY, INFINITY};
  bool letterbox_, centred_;
  Sampling sampling_;
};

class Pad : public Step {
 public:
  explicit Pad(const Spec& spec)
      : size_(ParseSize(spec["size"])), centred_(Centred(spec)), sampling_(ParseSampling(spec)) {
    for (int i = 0; i < 4 && !size_.width; ++i) padding_[i] = spec["padding"][i].Integer(0, kMaxSide);
  }

  void Draw(Plan& plan, RandomGenerator&) const override {
    if (size_.width) return FrameAligned(plan, FixedSize(plan.size()), centred_, sampling_);
    Frame(plan, -padding_[kLeft], -padding_[kTop], FixedSize(plan.size()), sampling_);
  }

  Size FixedSize(Size input) const override {
    if (!input.width) return input;
    return {std::max(size_.width, Side(double(input.width) + padding_[kLeft] + padding_[kRight])),
            std::max(size_.height, Side(double(input.height) + padding_[kTop] + padding_[kBottom]))};
  }

 private:
  enum { kTop, kBottom, kLeft, kRight };
  int padding_[4] = {};
  Size size_;
  bool centred_;
  Sampling sampling_;
};

class PadToMultiple : public Step {
 public:
  explicit PadToMultiple(const Spec& spec)
      : multiple_(spec["multiple"].Integer(1)), centred_(Centred(spec)), sampling_(ParseSampling(spec)) {}

  void Draw(Plan& plan, RandomGenerator&) const override {
    FrameAligned(plan, FixedSize(plan.size()), centred_, sampling_);
  }

  Size FixedSize(Size input) const override { return RoundedUp(input, multiple_); }

 private:
  int multiple_;
  bool centred_;
  Sampling sampling_;
};

class CenterCrop : public SizedStep {
 public:
  using SizedStep::SizedStep;

  void Draw(Plan& plan, RandomGenerator&) const override { FrameAligned(plan, size_, true, sampling_); }
};

// As torchvision's RandomZoomOut, from Liu et al., "SSD: Single Shot MultiBox Detector" (2016).
class RandomZoomOut : public Step {
 public:
  explicit RandomZoomOut(const Spec& spec)
      : scale_(ParseRange(spec["scale"])), chance_(spec["p"].Number()), sampling_(ParseSampling(spec)) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    if (!random.Chance(chance_)) return;
    const Size image = plan.size(), canvas = Scaled(image, random.Uniform(scale_));
    const int left = random.Below(canvas.width - image.width),
              top = random.Below(canvas.height - image.height);
    Frame(plan, -left, -top, canvas, sampling_);
  }

  Size FixedSize(Size input) const override {
    if (!input.width || chance_ <= 0) return input;
    return chance_ >= 1 && scale_.low == scale_.high ? Scaled(input, scale_.low) : Size{};
  }

 private:
  static Size Scaled(Size image, double scale) {
    return {Side(std::floor(image.width * scale)), Side(std::floor(image.height * scale))};
  }

  Range scale_;
  double chance_;
  Sampling sampling_;
};

class FixedCrop : public SizedStep {
 public:
  explicit FixedCrop(const Spec& spec)
      : SizedStep(spec),
        top_(spec["top"].Integer(-kMaxSide, kMaxSide)),
        left_(spec["left"].Integer(-kMaxSide, kMaxSide)) {}

  void Draw(Plan& plan, RandomGenerator&) const override { Frame(plan, left_, top_, size_, sampling_); }

 private:
  int top_, left_;
};

class RandomCrop : public SizedStep {
 public:
  explicit RandomCrop(const Spec& spec)
      : SizedStep(spec), largest_(spec["max_size"].null() ? size_ : ParseSize(spec["max_size"])) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    FrameAtRandom(plan, largest_ == size_ ? size_ : DrawSize(plan.size(), random), random, sampling_);
  }

  Size FixedSize(Size) const override { return largest_ == size_ ? size_ : Size{}; }

 private:
  Size DrawSize(Size image, RandomGenerator& random) const {
    const auto draw = [&](int least, int most) {
      return least + int(random.Below(std::max(most - least, 0) + 1));
    };
    return {draw(size_.width, std::min(largest_.width, image.width)),
            draw(size_.height, std::min(largest_.height, image.height))};
  }

  Size largest_;
};

// The crop of Szegedy et al., "Going Deeper with Convolutions" (2015), drawn as torchvision draws it.
class RandomResizedCrop : public SizedStep {
 public:
  explicit RandomResizedCrop(const Spec& spec)
      : SizedStep(spec), scale_(ParseRange(spec["scale"])), ratio_(ParseRange(spec["ratio"])) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    Crop(plan, random);
    ResizeTo(plan, size_, sampling_);
  }

 private:
  void Crop(Plan& plan, RandomGenerator& random) const {
    const Size image = plan.size();
    for (int attempt = 0; attempt < 10; ++attempt) {
      const Size crop = DrawPatch(image, scale_, ratio_, random);
      if (crop.width <= image.width && crop.height <= image.height)
        return FrameAtRandom(plan, crop, random, sampling_);
    }
    const Size largest{std::min(image.width, Side(image.height * ratio_.high)),
                       std::min(image.height, Side(image.width / ratio_.low))};
    FrameAligned(plan, largest, true, sampling_);
  }

  Range scale_, ratio_;
};

// Ghiasi et al., "Simple Copy-Paste is a Strong Data Augmentation Method for Instance Segmentation" (2021).
class LargeScaleJitter : public SizedStep {
 public:
  explicit LargeScaleJitter(const Spec& spec) : SizedStep(spec), scale_(ParseRange(spec["scale"])) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    const double width = plan.size().width, height = plan.size().height;
    const double scale = random.Uniform(scale_) * std::min(size_.width / width, size_.height / height);
    ResizeTo(plan, {Side(width * scale), Side(height * scale)}, sampling_);
    const auto offset = [&](int spare) { return static_cast<int>(random.Below(std::max(spare, 0) + 1)); };
    const int x = offset(plan.size().width - size_.width), y = offset(plan.size().height - size_.height);
    Frame(plan, x, y, size_, sampling_);
  }

 private:
  Range scale_;
};

const StepType kSizingSteps[] = {
    {"LargeScaleJitter", Make<LargeScaleJitter>},
    {"Resize", Make<Resize>},
    {"Pad", Make<Pad>},
    {"PadToMultiple", Make<PadToMultiple>},
    {"CenterCrop", Make<CenterCrop>},
    {"Crop", Make<FixedCrop>},
    {"RandomZoomOut", Make<RandomZoomOut>},
    {"RandomCrop", Make<RandomCrop>},
    {"RandomResizedCrop", Make<RandomResizedCrop>},
};

}  // namespace
}  // namespace tfpicpac
