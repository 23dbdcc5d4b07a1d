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

class Resize : public Step {
 public:
  explicit Resize(const Spec& spec)
      : size_(ParseSize(spec["size"])),
        short_side_(spec["short_side"].null() ? INFINITY : spec["short_side"].Integer(1)),
        long_side_(spec["long_side"].null() ? INFINITY : spec["long_side"].Integer(1)),
        letterbox_(spec["letterbox"].Flag()),
        centred_(Centred(spec)),
        sampling_(ParseSampling(spec)) {}

  void Draw(Plan& plan, RandomGenerator&) const override {
    ResizeTo(plan, Scaled(plan.size()), sampling_);
    if (letterbox_) FrameAligned(plan, size_, centred_, sampling_);
  }

  Size FixedSize(Size input) const override { return size_.width || !input.width ? size_ : Scaled(input); }

 private:
  Size Scaled(Size input) const {
    if (size_.width && !letterbox_) return size_;
    const double width = input.width, height = input.height;
    const double scale =
        letterbox_ ? std::min(size_.width / width, size_.height / height)
                   : std::min(short_side_ / std::min(width, height), long_side_ / std::max(width, height));
    return {Side(width * scale), Side(height * scale)};
  }

  Size size_;
  double short_side_, long_side_;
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

  Size FixedSize(Size input) const override {
    const auto up = [&](int side) { return Side(std::ceil(side / multiple_) * multiple_); };
    return input.width ? Size{up(input.width), up(input.height)} : input;
  }

 private:
  double multiple_;
  bool centred_;
  Sampling sampling_;
};

class CenterCrop : public SizedStep {
 public:
  using SizedStep::SizedStep;

  void Draw(Plan& plan, RandomGenerator&) const override { FrameAligned(plan, size_, true, sampling_); }
};

class RandomCrop : public SizedStep {
 public:
  using SizedStep::SizedStep;

  void Draw(Plan& plan, RandomGenerator& random) const override {
    FrameAtRandom(plan, size_, random, sampling_);
  }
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
    {"RandomCrop", Make<RandomCrop>},
    {"RandomResizedCrop", Make<RandomResizedCrop>},
};

}  // namespace
}  // namespace tfpicpac
