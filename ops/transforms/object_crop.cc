// The crops that keep objects in view.

#include <algorithm>

#include "ops/common/error.h"
#include "ops/geometry/boxes.h"
#include "ops/transforms/framing.h"
#include "ops/transforms/masks.h"

namespace tfpicpac {
namespace {

// The single objects in view, or else the crowds.
std::vector<PlacedObject> ObjectsToKeep(const Layout& layout) {
  std::vector<PlacedObject> singles, crowds;
  for (const PlacedObject& object : Place(layout))
    (object.source->crowd ? crowds : singles).push_back(object);
  return singles.empty() ? crowds : singles;
}

// One of the object's pixels, unless it has none, or the window shows one already.
std::optional<Box> DrawMissedPixel(const PlacedObject& object, const Box& window, RandomGenerator& random) {
  if (Holds(window, object.box)) return {};
  std::vector<Box> spans;
  Rasterise(*object.source, *object.placement,
            [&](int y, int x0, int x1) { spans.push_back({double(x0), double(y), double(x1), y + 1.0}); });
  const auto shown = [&](const Box& span) { return Intersection(span, window) > 0; };
  if (spans.empty() || std::any_of(spans.begin(), spans.end(), shown)) return {};
  const Box& span = spans[random.Below(spans.size())];
  const double x = span.x0 + random.Below(span.width());
  return Box{x, span.y0, x + 1, span.y1};
}

// The bounds of the stored mask's foreground or, with `random`, one pixel of it.
std::optional<Box> Foreground(const Layout& layout, RandomGenerator* random, Arena& arena) {
  const auto [width, height] = layout.size;
  const ImageInfo& info = layout.placements[0].sample->info;
  if (int64_t{width} * height > info.max_pixels) CheckRegionSize(info, width, height);
  const Pixels mask = Pixels::Allocate(arena, width, height, 1, Depth::kI32);
  PaintMask(layout, {}, mask, arena);
  const int32_t* values = mask.Row<int32_t>(0);
  int64_t skipped =
      random ? random->Below(std::count_if(values, values + size_t(width) * height, IsForeground)) : 0;
  std::optional<Box> box;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      if (!IsForeground(*values++) || skipped-- > 0) continue;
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

Box PlaceWindow(const Box& kept, Size window, Size image, RandomGenerator& random) {
  const double x = DrawStart(kept.x0, kept.x1, window.width, image.width, random);
  const double y = DrawStart(kept.y0, kept.y1, window.height, image.height, random);
  return {x, y, x + window.width, y + window.height};
}

class RandomObjectCrop : public SizedStep {
 public:
  explicit RandomObjectCrop(const Spec& spec)
      : SizedStep(spec), all_(spec["keep"].Choice<bool>({"one", "all"})) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    const Layout layout = Trace(plan);
    const auto [kept, object] = Choose(layout, plan.sample(), random);
    const Size image = plan.size(), window = all_ ? DrawWindow(image, kept.value_or(Box()), random) : size_;
    if (kept) {
      Box place = PlaceWindow(*kept, window, image, random);
      // Much of the box around a ring or a slanted bar shows nothing of it.
      if (const auto pixel = object ? DrawMissedPixel(*object, place, random) : std::nullopt) {
        place = PlaceWindow(*pixel, window, image, random);
      }
      Frame(plan, place.x0, place.y0, window, sampling_);
    } else {
      FrameAtRandom(plan, window, random, sampling_);
    }
    if (window != size_) ResizeTo(plan, size_, sampling_);
  }

 private:
  struct Chosen {
    std::optional<Box> box;
    std::optional<PlacedObject> object;  // if the box is that of one object
  };

  Chosen Choose(const Layout& layout, const Sample& sample, RandomGenerator& random) const {
    if (sample.has_mask() && !sample.has_objects()) {
      return {Foreground(layout, all_ ? nullptr : &random, *sample.arena), {}};
    }
    const std::vector<PlacedObject> objects = ObjectsToKeep(layout);
    if (!all_ && !objects.empty()) {
      const PlacedObject& object = objects[random.Below(objects.size())];
      return {object.box, object};
    }
    std::optional<Box> all;
    for (const PlacedObject& object : objects) all = Enclosing(all.value_or(object.box), object.box);
    return {all, {}};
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

bool HoldsCentre(const Box& window, const Box& box) {
  const double x = (box.x0 + box.x1) / 2, y = (box.y0 + box.y1) / 2;
  return window.x0 < x && x < window.x1 && window.y0 < y && y < window.y1;
}

// The crop of Liu et al., "SSD: Single Shot MultiBox Detector" (2016), drawn as torchvision draws it.
class RandomIoUCrop : public Step {
 public:
  explicit RandomIoUCrop(const Spec& spec)
      : scale_(ParseRange(spec["scale"])),
        ratio_(ParseRange(spec["ratio"])),
        min_ious_(spec["min_ious"].Numbers<double>()),
        trials_(spec["trials"].Integer(1)) {
    if (min_ious_.empty()) Fail(ErrorKind::kBadArgument, "RandomIoUCrop has no IoU to choose from");
  }

  void Draw(Plan& plan, RandomGenerator& random) const override {
    const Layout layout = Trace(plan);
    const Sample& sample = plan.sample();
    std::vector<PlacedObject> objects;
    std::vector<Box> boxes;
    if (sample.has_mask() && !sample.has_objects()) {
      if (const auto box = Foreground(layout, nullptr, *sample.arena)) boxes.push_back(*box);
    } else {
      objects = ObjectsToKeep(layout);
      for (const PlacedObject& object : objects) boxes.push_back(object.box);
    }
    const std::optional<Box> window = DrawWindow(plan.size(), boxes, random);
    if (!window) return;
    Frame(plan, window->x0, window->y0, {int(window->width()), int(window->height())}, kPlain);
    for (const PlacedObject& object : objects) {
      if (!HoldsCentre(*window, object.box)) plan.Drop(*object.source);
    }
  }

  Size FixedSize(Size) const override { return {}; }

 private:
  // None leaves the image whole.
  std::optional<Box> DrawWindow(Size image, const std::vector<Box>& boxes, RandomGenerator& random) const {
    constexpr int kMostRounds = 100;  // without an IoU of 1 to choose, there may be no end
    for (int round = 0; round < kMostRounds && !boxes.empty(); ++round) {
      const double min_iou = min_ious_[random.Below(min_ious_.size())];
      if (min_iou >= 1) break;
      for (int trial = 0; trial < trials_; ++trial) {
        const int width = image.width * random.Uniform(scale_),
                  height = image.height * random.Uniform(scale_);
        if (!width || !height || width < ratio_.low * height || width > ratio_.high * height) continue;
        const double x = random.Below(image.width - width), y = random.Below(image.height - height);
        const Box window{x, y, x + width, y + height};
        const auto suits = [&](const Box& box) {
          return HoldsCentre(window, box) && Iou(window, box) >= min_iou;
        };
        if (std::any_of(boxes.begin(), boxes.end(), suits)) return window;
      }
    }
    return {};
  }

  Range scale_, ratio_;
  std::vector<double> min_ious_;
  int trials_;
};

const StepType kObjectCrops[] = {{"RandomObjectCrop", Make<RandomObjectCrop>},
                                 {"RandomIoUCrop", Make<RandomIoUCrop>}};

}  // namespace
}  // namespace tfpicpac
