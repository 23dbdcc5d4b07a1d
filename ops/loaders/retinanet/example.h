// One image and its masks: resized, cropped or padded, and augmented.
#pragma once

#include <optional>

#include "ops/loaders/exact/render.h"
#include "ops/loaders/retinanet/augmenter.h"
#include "ops/loaders/retinanet/masks.h"

namespace tfpicpac::retinanet {

// An image, which is read only where it is needed, and its objects.
struct Subject {
  exact::Reader read;
  Size stored;
  Warp upright;  // to the image that the masks are on
  std::vector<Instance> instances;
};

struct Framing {
  double scale;
  Size scaled;
  Rect frame;  // on the scaled image. Where it reaches outside, that is padding
  bool cropped;

  Size size() const { return {frame.width(), frame.height()}; }
  Matrix matrix() const { return Matrix::Translation(-frame.x0, -frame.y0); }
};

struct Example {
  Patch image;
  std::vector<Instance> instances;  // those that still show
  Framing framing;
};

// Changes an image in place, by the augmenter with this index and the number that all share.
using UsersAugmenter = std::function<void(size_t index, int64_t shared, const Pixels& image)>;

class Preparer {
 public:
  explicit Preparer(const Spec& spec);

  // Boxes come first, so pixels are made only for the last try. Without `users`, its augmenters are left out.
  Example Run(const Subject& subject, uint64_t key, const UsersAugmenter& users, Arena& arena) const;

 private:
  enum class Mode { kPadSquare, kCrop, kPadFpn, kNone, kEither };

  Framing Frame(Size size, Mode mode, RandomGenerator& random) const;

  Mode mode_;
  int shortest_side_, longest_side_, tries_;
  double upscale_factor_;
  std::optional<std::pair<int, int>> origin_;  // x and y, in place of a drawn one
  std::vector<Augmenter> augmenters_;
};

}  // namespace tfpicpac::retinanet
