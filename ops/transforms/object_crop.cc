// The crop that keeps objects in view.

#include <algorithm>

#include "ops/transforms/framing.h"
#include "ops/transforms/masks.h"

namespace tfpicpac {
namespace {

// The boxes of the single objects in view, or else of the crowds.
std::vector<Box> ObjectBoxes(const Layout& layout) {
  std::vector<Box> singles, crowds;
  for (const PlacedObject& object : Place(layout))
    (object.source->crowd ? crowds : singles).push_back(object.box);
  return singles.empty() ? crowds : singles;
}

// The bounds of the stored mask's foreground or, with `draws`, one pixel of it.
std::optional<Box> Foreground(const Layout& layout, RandomGenerator* random, Arena& arena) {
  const auto [width, height] = layout.size;
  const Pixels mask = Pixels::Allocate(arena, width, height, 1, Depth::kI32);
  PaintMask(layout, {}, mask, arena);
  const auto counts = [](int32_t value) { return value != 0 && value != 255 && value != 65535; };
  const int32_t* values = mask.Row<int32_t>(0);
  int64_t skipped =
      random ? random->Below(std::count_if(values, values + size_t(width) * height, counts)) : 0;
  std::optional<Box> box;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      if (!counts(*values++) || skipped-- > 0) continue;
      Grow(box, {double(x), double(y)});
      Grow(box, {x + 1.0, y + 1.0});
      if (random) return box;
    }
  }
  return box;
}

// Where a window starts so that it holds [low, high), or lies within that if it is the shorter, and shows as
// little padding as it can.
int DrawStart(double low, double high, int window, int image, RandomGenerator& random) {
  const auto [a, b] = std::minmax({int(std::floor(low)), int(std::ceil(high)) - window});
  const auto [least, most] = std::minmax({0, image - window});
  const int first = std::clamp(a, least, most), last = std::clamp(b, least, most);
  return first + random.Below(last - first + 1);
}

class RandomObjectCrop : public SizedStep {
 public:
  explicit RandomObjectCrop(const Spec& spec)
      : SizedStep(spec), all_(spec["keep"].Choice<bool>({"one", "all"})) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    const std::optional<Box> kept = Choose(plan, random);
    const Size image = plan.size(), window = all_ ? DrawWindow(image, kept.value_or(Box()), random) : size_;
    if (kept) {
      const int x = DrawStart(kept->x0, kept->x1, window.width, image.width, random);
      Frame(plan, x, DrawStart(kept->y0, kept->y1, window.height, image.height, random), window, sampling_);
    } else {
      FrameAtRandom(plan, window, random, sampling_);
    }
    if (window != size_) ResizeTo(plan, size_, sampling_);
  }

 private:
  std::optional<Box> Choose(const Plan& plan, RandomGenerator& random) const {
    const Layout layout = Trace(plan);
    const Sample& sample = plan.sample();
    if (sample.has_mask() && !sample.has_objects()) {
      return Foreground(layout, all_ ? nullptr : &random, *sample.arena);
    }
    const std::vector<Box> boxes = ObjectBoxes(layout);
    if (!all_ && !boxes.empty()) return boxes[random.Below(boxes.size())];
    std::optional<Box> all;
    for (const Box& box : boxes) Grow(all, {box.x0, box.y0}), Grow(all, {box.x1, box.y1});
    return all;
  }

  // It has the output's shape, holds `box`, and is at least half as wide as the widest that fits the image.
  Size DrawWindow(Size image, const Box& box, RandomGenerator& random) const {
    const double width = std::ceil(box.x1) - std::floor(box.x0),
                 height = std::ceil(box.y1) - std::floor(box.y0);
    const double needed = std::max(width / size_.width, height / size_.height);
    const double fitting = std::min(double(image.width) / size_.width, double(image.height) / size_.height);
    const double scale = random.Uniform({std::max(needed, fitting / 2), std::max(needed, fitting)});
    return {Side(size_.width * scale), Side(size_.height * scale)};
  }

  bool all_;
};

const StepType kObjectCrop("RandomObjectCrop", Make<RandomObjectCrop>);

}  // namespace
}  // namespace tfpicpac
