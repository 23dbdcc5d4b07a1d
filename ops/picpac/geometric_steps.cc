// Steps that move images, label images and shapes alike. Each facet is treated by its own size.

#include <cmath>

#include "ops/common/error.h"
#include "ops/picpac/step.h"

namespace tfpicpac::picpac {
namespace {

template <typename Change>
void ForEachSpatial(Work& work, Change change) {
  for (Facet& facet : work.facets) {
    if (facet.spatial()) change(facet);
  }
}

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

// Shows the window of `size` whose top left is at (x, y).
void Frame(Facet& facet, int x, int y, Size size, Border border, double fill = 0) {
  CheckedSize(size.width, size.height);
  if (facet.annotation) facet.annotation->Move(Matrix::Translation(-x, -y), size);
  if (facet.pixels) facet.pixels->Frame(x, y, size, border, fill);
}

void WarpAboutCentre(Work& work, const Matrix& matrix, Border border) {
  ForEachSpatial(work, [&](Facet& facet) {
    const int x = facet.size().width / 2, y = facet.size().height / 2;
    const Matrix whole = Matrix::Translation(x, y) * matrix * Matrix::Translation(-x, -y);
    if (facet.annotation) facet.annotation->Warp(whole, facet.size());
    if (facet.pixels) facet.pixels->Warp(whole, facet.kind == FacetKind::kLabel, border);
  });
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

class Pad : public Step {
 public:
  explicit Pad(const Spec& spec) : size_(CheckedSize(spec["width"].Integer(), spec["height"].Integer())) {}

  void Apply(Work& work, Generator) const override {
    ForEachSpatial(work, [&](Facet& facet) {
      if (facet.size().width > size_.width || facet.size().height > size_.height) {
        Fail(ErrorKind::kBadArgument, "the image is ", facet.size().width, " wide and ", facet.size().height,
             " high, which is over ", size_.width, " by ", size_.height, "; resize or clip it first");
      }
      Frame(facet, 0, 0, size_, Border::kConstant);
    });
  }

 private:
  Size size_;
};

class RandomSquareClip : public Step {
 public:
  explicit RandomSquareClip(const Spec& spec)
      : size_(spec["size"].Integer(1)),
        fill_(spec["pad"].Number()),
        perturb_(spec["perturb"].Flag()),
        centred_(spec["center"].Flag() || !perturb_) {}

  int draws() const override { return perturb_ ? 2 : 0; }

  void Apply(Work& work, Generator random) const override {
    const int across = random.Next(), down = random.Next();
    const auto start = [&](int side, int drawn) {
      const int spare = std::abs(side - size_), offset = centred_ ? spare / 2 : drawn % (spare + 1);
      return side < size_ ? -offset : offset;
    };
    ForEachSpatial(work, [&](Facet& facet) {
      Frame(facet, start(facet.size().width, across), start(facet.size().height, down), {size_, size_},
            Border::kConstant, fill_);
    });
  }

 private:
  int size_;
  double fill_;
  bool perturb_, centred_;
};

class Clip : public Step {
 public:
  explicit Clip(const Spec& spec)
      : axes_{Limits(spec["x"]), Limits(spec["y"])},
        border_(ParseBorder(spec)),
        perturb_(spec["perturb"].Flag()),
        centred_(spec["center"].Flag()) {}

  int draws() const override { return perturb_ ? 4 + 2 * (axes_[0].trim > 0) + 2 * (axes_[1].trim > 0) : 0; }

  void Apply(Work& work, Generator random) const override {
    Choice choices[2];
    if (perturb_) {
      for (Choice& choice : choices) choice.place = random.Next();
      for (const int k : {0, 1}) {
        if (axes_[k].trim == 0) continue;
        choices[k].head = random.Next() % axes_[k].trim;
        choices[k].tail = random.Next() % axes_[k].trim;
      }
      for (const int k : {0, 1}) choices[k].shift = random.Around(axes_[k].shift);
    }
    ForEachSpatial(work, [&](Facet& facet) {
      const auto [x, width] = Window(facet.size().width, axes_[0], choices[0]);
      const auto [y, height] = Window(facet.size().height, axes_[1], choices[1]);
      Frame(facet, x, y, {width, height}, border_);
    });
  }

 private:
  struct Limits {
    explicit Limits(const Spec& axis)
        : least(axis["min"].Integer()),
          most(axis["max"].Integer()),
          multiple(axis["round"].Integer()),
          trim(axis["max_crop"].Integer()),
          shift(axis["shift"].Integer()) {}

    int least, most, multiple, trim, shift;  // 0 where there is none
  };

  struct Choice {
    int place = 0, head = 0, tail = 0, shift = 0;
  };

  // Its start and length.
  std::pair<int, int> Window(int side, const Limits& limits, Choice choice) const {
    const int padded = std::max(side, limits.least);
    if (const int excess = choice.head + choice.tail - (padded - limits.least); excess > 0) {
      const int returned = std::min(std::max(excess / 2, excess - choice.tail), choice.head);
      choice.head -= returned;
      choice.tail -= excess - returned;
    }
    int length = padded - choice.head - choice.tail;
    if (limits.most) length = std::min(length, limits.most);
    if (limits.multiple) length -= length % limits.multiple;

    int from = choice.head, from_length = side - choice.head - choice.tail, to = 0;
    if (choice.shift > 0) {
      from = std::min(from + choice.shift, side);
      from_length = std::min(from_length, side - from);
    } else {
      to = std::min(-choice.shift, length);
    }
    const int spare = from_length - (length - to);
    const auto offset = [&](int margin) { return centred_ ? margin / 2 : choice.place % margin; };
    if (spare < 0 && from == 0) to += offset(-spare);
    if (spare > 0 && to == 0) from += offset(spare);
    return {from - to, length};
  }

  Limits axes_[2];
  Border border_;
  bool perturb_, centred_;
};

class ClipSquare : public Step {
 public:
  explicit ClipSquare(const Spec& spec)
      : shift_(spec["perturb"].Flag() ? spec["shift"].Integer() : 0), border_(ParseBorder(spec)) {}

  int draws() const override { return shift_ ? 2 : 0; }

  void Apply(Work& work, Generator random) const override {
    const int x = random.Around(shift_), y = random.Around(shift_);
    ForEachSpatial(work, [&](Facet& facet) {
      const auto [width, height] = facet.size();
      const int side = std::min(width, height);
      Frame(facet, (width - side) / 2 + x, (height - side) / 2 + y, {side, side}, border_);
    });
  }

 private:
  int shift_;
  Border border_;
};

class RandomFlip : public Step {
 public:
  explicit RandomFlip(const Spec& spec)
      : horizontal_(spec["horizontal"].Flag()),
        vertical_(spec["vertical"].Flag()),
        transpose_(spec["transpose"].Flag()) {}

  int draws() const override { return horizontal_ + vertical_ + transpose_; }

  void Apply(Work& work, Generator random) const override {
    for (const bool horizontally : {true, false}) {
      if (!(horizontally ? horizontal_ : vertical_) || !random.Coin()) continue;
      ForEachSpatial(work, [&](Facet& facet) {
        if (facet.annotation) facet.annotation->Mirror(horizontally);
        if (facet.pixels) facet.pixels->Mirror(horizontally);
      });
    }
    if (!transpose_ || !random.Coin()) return;
    ForEachSpatial(work, [&](Facet& facet) {
      const auto [width, height] = facet.size();
      if (facet.annotation) facet.annotation->Warp(Matrix::Affine(0, 1, 0, 1, 0, 0), {height, width});
      if (facet.pixels) facet.pixels->Transpose();
    });
  }

 private:
  bool horizontal_, vertical_, transpose_;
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

class RandomRotate : public Step {
 public:
  explicit RandomRotate(const Spec& spec) : degrees_(spec["degrees"]), border_(ParseBorder(spec)) {}

  int draws() const override { return 1; }

  void Apply(Work& work, Generator random) const override {
    WarpAboutCentre(work, Matrix::Rotation(degrees_.Draw(random)), border_);
  }

 private:
  Interval degrees_;
  Border border_;
};

class RandomAffine : public Step {
 public:
  explicit RandomAffine(const Spec& spec)
      : degrees_(spec["rotate"]),
        scale_(spec["scale"]),
        shear_(spec["shear"]),
        shift_(spec["shift"]),
        border_(ParseBorder(spec)) {}

  int draws() const override { return 5; }

  void Apply(Work& work, Generator random) const override {
    const double degrees = degrees_.Draw(random), scale = scale_.Draw(random);
    const double slant = std::tan(shear_.Draw(random) * M_PI / 180);
    const double x = shift_.Draw(random), y = shift_.Draw(random);
    WarpAboutCentre(work,
                    Matrix::Translation(x, y) * Matrix::Rotation(degrees) *
                        Matrix::Affine(scale, scale * slant, 0, 0, scale, 0),
                    border_);
  }

 private:
  Interval degrees_, scale_, shear_, shift_;
  Border border_;
};

const StepType kTypes[] = {
    {"resize", Make<Resize>},
    {"scale", Make<Scale>},
    {"pyramid", Make<Pyramid>},
    {"pad", Make<Pad>},
    {"random_square_clip", Make<RandomSquareClip>},
    {"clip", Make<Clip>},
    {"clip_square", Make<ClipSquare>},
    {"augment.flip", Make<RandomFlip>},
    {"augment.scale", Make<RandomScale>},
    {"augment.rotate", Make<RandomRotate>},
    {"augment.affine", Make<RandomAffine>},
};

}  // namespace
}  // namespace tfpicpac::picpac
