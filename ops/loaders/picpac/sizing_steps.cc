// Steps that resize.

#include <cmath>

#include "ops/loaders/picpac/step.h"

namespace tfpicpac::picpac {
namespace {

// Points are multiplied by `scale`, or else by the change of size.
void ResizeTo(Facet& facet, Size size, std::optional<float> scale = {}) {
  const Size from = facet.size();
  if (facet.annotation) {
    facet.annotation->Move(Matrix::Scaling(scale.value_or(double(size.width) / from.width),
                                           scale.value_or(double(size.height) / from.height)),
                           size);
  }
  if (!facet.pixels) return;
  if (facet.kind == FacetKind::kLabel) return facet.pixels->ResizeNearest(size);
  facet.pixels->ResizeBilinear(size, {double(from.width) / size.width, double(from.height) / size.height});
}

class Resize : public Step {
 public:
  explicit Resize(const Spec& spec)
      : size_{int(spec["width"].Integer()), int(spec["height"].Integer())},
        least_(spec["min_size"].Integer()),
        most_(spec["max_size"].Integer()) {}

  void Apply(Work& work, Generator) const override {
    ForEachSpatial(work, [&](Facet& facet) {
      const auto [width, height] = size_.width ? size_ : facet.size();
      const int64_t longer = std::max(width, height), shorter = std::min(width, height);
      const auto [to, from] = most_ && longer > most_ ? std::pair(most_, longer)
                              : shorter < least_      ? std::pair(least_, shorter)
                                                      : std::pair(longer, longer);
      ResizeTo(facet, CheckedSize(width * to / from, height * to / from));
    });
  }

 private:
  Size size_;             // 0 if not given
  int64_t least_, most_;  // likewise
};

class Scale : public Step {
 public:
  explicit Scale(const Spec& spec) : scale_(spec["scale"].Number()) {}

  void Apply(Work& work, Generator) const override {
    ForEachSpatial(work, [&](Facet& facet) {
      const Size from = facet.size();
      ResizeTo(facet, CheckedSize(std::trunc(from.width * scale_), std::trunc(from.height * scale_)), scale_);
    });
  }

 private:
  float scale_;
};

class RandomScale : public Step {
 public:
  explicit RandomScale(const Spec& spec) : scale_(spec["scale"]) {}

  int draws() const override { return 1; }

  void Apply(Work& work, Generator random) const override {
    const float scale = scale_.Draw(random);
    ForEachSpatial(work, [&](Facet& facet) {
      const auto side = [&](int length) { return std::max(std::round(length * scale), 1.f); };
      ResizeTo(facet, CheckedSize(side(facet.size().width), side(facet.size().height)));
    });
  }

 private:
  Interval scale_;
};

class Pyramid : public Step {
 public:
  explicit Pyramid(const Spec& spec) : count_(spec["count"].Integer()), rate_(spec["rate"].Number()) {}

  void Apply(Work& work, Generator) const override {
    float factor = rate_;
    for (int level = 0; level < count_; ++level, factor *= rate_) {
      work.PixelsAt(0).Settle();
      Image image = work.PixelsAt(0);
      const double f = factor;
      image.ResizeBilinear(
          CheckedSize(std::nearbyint(image.size().width * f), std::nearbyint(image.size().height * f)),
          {1 / f, 1 / f});
      work.facets.push_back(Facet::Of(FacetKind::kImage, std::move(image)));
    }
  }

 private:
  int count_;
  float rate_;
};

const StepType kSizingSteps[] = {
    {"resize", Make<Resize>},
    {"scale", Make<Scale>},
    {"augment.scale", Make<RandomScale>},
    {"pyramid", Make<Pyramid>},
};

}  // namespace
}  // namespace tfpicpac::picpac
