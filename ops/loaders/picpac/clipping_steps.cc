// Steps that cut a window out of the image, or pad it.

#include <cstdlib>

#include "ops/common/error.h"
#include "ops/loaders/picpac/step.h"

namespace tfpicpac::picpac {
namespace {

// Shows the window of `size` whose top left is at (x, y).
void Frame(Facet& facet, int x, int y, Size size, Border border, double fill = 0) {
  CheckedSize(size.width, size.height);
  if (facet.annotation) facet.annotation->Move(Matrix::Translation(-x, -y), size);
  if (facet.pixels) facet.pixels->Frame(x, y, size, border, fill);
}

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
  explicit ClipSquare(const Spec& spec) : shift_(spec["shift"].Integer()), border_(ParseBorder(spec)) {
    if (!spec["perturb"].Flag()) shift_ = 0;
  }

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

const StepType kClippingSteps[] = {
    {"pad", Make<Pad>},
    {"random_square_clip", Make<RandomSquareClip>},
    {"clip", Make<Clip>},
    {"clip_square", Make<ClipSquare>},
};

}  // namespace
}  // namespace tfpicpac::picpac
