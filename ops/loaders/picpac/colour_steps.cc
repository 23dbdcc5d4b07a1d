// Steps that change the values of image facets.

#include <cmath>

#include "ops/common/error.h"
#include "ops/loaders/picpac/step.h"
#include "ops/pixels/pointwise.h"
#include "ops/pixels/spaces.h"

namespace tfpicpac::picpac {
namespace {

template <typename Change>
void ForEachImage(Work& work, Change change) {
  for (Facet& facet : work.facets) {
    if (facet.kind == FacetKind::kImage) change(*facet.pixels);
  }
}

void StandardiseAll(Image& image, Standard standard) {
  if (standard.mean != 0 || standard.factor != 1) image.Standardise(std::vector(image.channels(), standard));
}

// One number for all channels, or a list for the leading ones.
class PerChannel {
 public:
  PerChannel(const Spec& spec, float rest) : values_(spec["values"].Numbers<float>()), rest_(rest) {
    if (spec["all"].Flag()) rest_ = values_.at(0);
  }

  float operator[](size_t channel) const { return channel < values_.size() ? values_[channel] : rest_; }

 private:
  std::vector<float> values_;
  float rest_;
};

class Normalize : public Step {
 public:
  explicit Normalize(const Spec& spec) : mean_(spec["mean"], 0), deviation_(spec["std"], 1) {}

  void Apply(Work& work, Generator) const override {
    Image& image = work.PixelsAt(0);
    const auto apply = [&](bool subtract, bool divide) {
      std::vector<Standard> standards;
      for (int c = 0; c < image.channels(); ++c) {
        standards.push_back({subtract ? mean_[c] : 0, divide ? 1 / deviation_[c] : 1});
      }
      image.Standardise(standards);
    };
    if (image.depth() == Depth::kF32) return apply(true, true);
    // Whole numbers are rounded and saturated in between.
    apply(true, false);
    apply(false, true);
  }

 private:
  PerChannel mean_, deviation_;
};

class ColourSpace : public Step {
 public:
  explicit ColourSpace(const Spec& spec)
      : code_(spec["code"].Choice<Code>(
            {"BGR2GRAY", "GRAY2BGR", "BGR2RGB", "BGR2HSV", "HSV2BGR", "BGR2Lab", "Lab2BGR"})),
        before_(spec["mul0"].Number()),
        after_(spec["mul1"].Number()) {}

  void Apply(Work& work, Generator) const override {
    ForEachImage(work, [&](Image& image) {
      const int channels = image.channels();
      if (code_ == kFromGrey ? channels != 1 : channels != 3 && channels != 4) {
        Fail(ErrorKind::kBadArgument, "the image has ", channels, " channels; set `channels` to ",
             code_ == kFromGrey ? 1 : 3);
      }
      if (channels == 4) image.Rearrange({0, 1, 2});
      StandardiseAll(image, {0, before_});
      Convert(image);
      StandardiseAll(image, {0, after_});
    });
  }

 private:
  enum Code { kToGrey, kFromGrey, kToRgb, kToHsv, kFromHsv, kToLab, kFromLab };

  // How a space is held in bytes: value * scale + offset.
  struct Packing {
    float scales[3], offsets[3];
  };
  static constexpr Packing kBgr{{255, 255, 255}, {}}, kHsv{{0.5f, 255, 255}, {}},
      kLab{{2.55f, 1, 1}, {0, 128, 128}};

  void Convert(Image& image) const {
    switch (code_) {
      case kToGrey:
        image.Recolour([](const Row& row) {
          Vectorized([b = row[0], g = row[1], r = row[2], count = row.padded] {
            for (int x = 0; x < count; ++x) b[x] = Luma(r[x], g[x], b[x]);
          });
        });
        return image.Rearrange({0});
      case kFromGrey:
        return image.Rearrange({0, 0, 0});
      case kToRgb:
        return image.Rearrange({2, 1, 0});
      case kToHsv:
        return Change(image, kBgr, BgrToHsv, kHsv);
      case kFromHsv:
        return Change(image, kHsv, HsvToBgr, kBgr);
      case kToLab:
        return Change(image, kBgr, BgrToLab, kLab);
      case kFromLab:
        return Change(image, kLab, LabToBgr, kBgr);
    }
  }

  static void Change(Image& image, const Packing& from, decltype(&BgrToHsv) convert, const Packing& to) {
    const bool packed = image.depth() == Depth::kU8;
    if (!packed && image.depth() != Depth::kF32) {
      Fail(ErrorKind::kBadArgument, "HSV and Lab need a `dtype` of uint8 or float32, not ",
           Name(image.depth()));
    }
    image.Recolour([&from, convert, &to, packed](const Row& row) {
      const auto map = [&](int c, auto formula) {
        Vectorized([formula, values = row[c], count = row.padded] {
          for (int x = 0; x < count; ++x) values[x] = formula(values[x]);
        });
      };
      for (int c = 0; packed && c < 3; ++c) {
        map(c,
            [scale = 1 / from.scales[c], offset = from.offsets[c]](float v) { return (v - offset) * scale; });
      }
      convert(row[0], row[1], row[2], row.padded);
      for (int c = 0; packed && c < 3; ++c) {
        map(c, [scale = to.scales[c], offset = to.offsets[c]](float v) { return v * scale + offset; });
      }
      if (packed && &to == &kHsv) map(0, [](float hue) { return hue < 179.5f ? hue : 0; });
    });
  }

  Code code_;
  float before_, after_;
};

class RandomAdd : public Step {
 public:
  explicit RandomAdd(const Spec& spec) {
    for (const Spec& interval : spec["channels"].Items()) intervals_.emplace_back(interval);
  }

  int draws() const override { return intervals_.size(); }

  void Apply(Work& work, Generator random) const override {
    std::vector<Standard> offsets(intervals_.size());
    for (int c = draws() - 1; c >= 0; --c) offsets[c].mean = -intervals_[c].Draw(random);  // PicPac's order
    ForEachImage(work, [&](Image& image) {
      std::vector<Standard> leading = offsets;
      leading.resize(image.channels());
      image.Standardise(leading);
    });
  }

 private:
  std::vector<Interval> intervals_;
};

class RandomBlur : public Step {
 public:
  explicit RandomBlur(const Spec& spec) : sigma_(spec["sigma"]), border_(ParseBorder(spec)) {}

  int draws() const override { return 1; }

  void Apply(Work& work, Generator random) const override {
    const float sigma = sigma_.Draw(random);
    const int radius = std::lround(3 * sigma) / 2;
    if (radius > 0) ForEachImage(work, [&](Image& image) { image.Blur(sigma, radius, border_); });
  }

 private:
  Interval sigma_;
  Border border_;
};

class RandomInvert : public Step {
 public:
  explicit RandomInvert(const Spec&) {}

  int draws() const override { return 1; }

  void Apply(Work& work, Generator random) const override {
    if (random.Coin()) ForEachImage(work, [](Image& image) { StandardiseAll(image, {255, -1}); });
  }
};

const StepType kColourSteps[] = {
    {"normalize", Make<Normalize>},
    {"colorspace", Make<ColourSpace>},
    {"augment.add", Make<RandomAdd>},
    {"augment.blur", Make<RandomBlur>},
    {"augment.flip_color", Make<RandomInvert>},
};

}  // namespace
}  // namespace tfpicpac::picpac
