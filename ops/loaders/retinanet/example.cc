#include "ops/loaders/retinanet/example.h"

#include <cmath>

#include "ops/common/error.h"
#include "ops/loaders/exact/delivery.h"
#include "ops/loaders/exact/nearest.h"

namespace tfpicpac::retinanet {
namespace {

constexpr int kCoarsestStride = 128;
constexpr int kLongestSide = 1 << 24;

Rect Centred(Size content, Size size) {
  const int left = (size.width - content.width) / 2, top = (size.height - content.height) / 2;
  return {-left, -top, size.width - left, size.height - top};
}

std::vector<Instance> MoveInstances(const Subject& subject, const Framing& framing,
                                    const std::vector<Augmentation>& augmentations, Arena& arena) {
  const exact::CornerResize resize(subject.upright.size, framing.scaled);
  std::vector<Instance> shown;
  for (const Instance& instance : subject.instances) {
    Patch mask = resize.Run(instance.mask, framing.frame, arena);
    mask.left -= framing.frame.x0, mask.top -= framing.frame.y0;
    for (const auto& [kind, move, factor] : augmentations) {
      if (kind != Augmentation::Kind::kMove || mask.rect().empty()) continue;
      const Rect part = exact::Intersect(exact::MapRect(move.matrix, mask.rect()), exact::Whole(move.size));
      mask = exact::WarpNearest(mask, move.matrix, part, arena);
    }
    mask = Tighten(mask, arena);
    if (!mask.rect().empty()) shown.push_back({mask, instance.class_id});
  }
  return shown;
}

Patch RenderFrame(const Subject& subject, const Framing& framing, Arena& arena) {
  const Size from = subject.upright.size, to = framing.scaled;
  const Matrix scaling = Matrix::Scaling(double(to.width) / from.width, double(to.height) / from.height);
  const std::vector<Warp> warps{
      subject.upright, {scaling, to, nullptr}, {framing.matrix(), framing.size(), nullptr}};
  return exact::Render(subject.read, subject.stored, warps, exact::Linear::kScikitImage, arena);
}

}  // namespace

Preparer::Preparer(const Spec& spec)
    : mode_(spec["mode"].Choice<Mode>({"pad_square", "crop", "pad_fpn", "none", "either"})),
      shortest_side_(spec["shortest_side"].Integer(1, kLongestSide)),
      longest_side_(spec["longest_side"].Integer(1, kLongestSide)),
      tries_(spec["max_num_crops"].Integer(1)),
      upscale_factor_(spec["upscale_factor"].Number()) {
  if (const Spec& origin = spec["origin"]; !origin.null()) {
    origin_ = {origin[1].Integer(0, kLongestSide), origin[0].Integer(0, kLongestSide)};
  }
  for (const Spec& augmenter : spec["augmenters"].Items()) augmenters_.emplace_back(augmenter);
}

Framing Preparer::Frame(Size size, Mode mode, RandomGenerator& random) const {
  if (mode == Mode::kNone) return {1, size, exact::Whole(size), false};
  const double shorter = std::min(size.width, size.height), longer = std::max(size.width, size.height);
  double scale = std::max({1.0, shortest_side_ / shorter, upscale_factor_});
  if (mode == Mode::kPadSquare && std::nearbyint(longer * scale) > longest_side_)
    scale = longest_side_ / longer;
  const auto side = [&](int length) {
    return int(std::clamp<double>(std::nearbyint(length * scale), 1, kLongestSide));
  };
  const Size scaled{side(size.width), side(size.height)};

  Rect frame;
  if (mode == Mode::kCrop) {
    const int x = origin_ ? origin_->first : random.Below(scaled.width - shortest_side_ + 1);
    const int y = origin_ ? origin_->second : random.Below(scaled.height - shortest_side_ + 1);
    frame = {x, y, x + shortest_side_, y + shortest_side_};
  } else if (mode == Mode::kPadSquare) {
    frame = Centred(scaled, {longest_side_, longest_side_});
  } else {
    const auto up = [](int length) {
      return (length + kCoarsestStride - 1) / kCoarsestStride * kCoarsestStride;
    };
    frame = Centred(scaled, {up(scaled.width), up(scaled.height)});
  }
  if (longer * scale > kLongestSide || int64_t{frame.width()} * frame.height() > kDefaultMaxPixels) {
    Fail(ErrorKind::kBadData, "this ", size.height, "x", size.width, " image would grow ", scale,
         " times, past the limit of ", kDefaultMaxPixels, " pixels; use pad_square, or smaller sides");
  }
  return {scale, scaled, frame, mode == Mode::kCrop};
}

Example Preparer::Run(const Subject& subject, uint64_t key, const UsersAugmenter& users, Arena& arena) const {
  RandomGenerator random(key);
  const Mode mode = mode_ != Mode::kEither ? mode_ : random.Chance(0.5) ? Mode::kCrop : Mode::kPadSquare;
  Example example{};
  std::vector<Augmentation> augmentations;
  int64_t shared = 0;
  for (int tries = subject.instances.empty() ? 1 : tries_; tries > 0 && example.instances.empty(); --tries) {
    example.framing = Frame(subject.upright.size, mode, random);
    shared = random.Below(100);
    augmentations.clear();
    Size size = example.framing.size();
    for (const Augmenter& augmenter : augmenters_) {
      augmentations.push_back(augmenter.Draw(size, shared, random));
      if (augmentations.back().kind == Augmentation::Kind::kMove) size = augmentations.back().move.size;
    }
    example.instances = MoveInstances(subject, example.framing, augmentations, arena);
  }

  example.image = RenderFrame(subject, example.framing, arena);
  for (size_t i = 0; i < augmentations.size(); ++i) {
    if (augmentations[i].kind != Augmentation::Kind::kUsers) {
      example.image = augmentations[i].Apply(example.image, arena);
    } else if (users) {
      example.image = exact::CopyAsColour(example.image, arena);
      users(i, shared, example.image.pixels);
    }
  }
  return example;
}

}  // namespace tfpicpac::retinanet
