// The generator's augmenters.
#pragma once

#include "ops/common/random.h"
#include "ops/common/spec.h"
#include "ops/geometry/warp.h"
#include "ops/loaders/exact/patch.h"

namespace tfpicpac::retinanet {

// An augmenter, with its random choice made.
struct Augmentation {
  enum class Kind { kMove, kContrast, kUsers } kind;
  Warp move{};
  float factor = 1;

  // For all but kUsers.
  exact::Patch Apply(const exact::Patch& image, Arena& arena) const;
};

class Augmenter {
 public:
  explicit Augmenter(const Spec& spec);

  // `shared` is the number from 0 to 99 that all of an image's augmenters get.
  Augmentation Draw(Size size, int64_t shared, RandomGenerator& random) const;

 private:
  enum class Type { kFlipLR, kFlipUD, kRotate, kRotate1, kContrast, kUsers } type_;
  Range factors_;
};

}  // namespace tfpicpac::retinanet
