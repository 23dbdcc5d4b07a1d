#include "ops/loaders/retinanet/augmenter.h"

#include <array>

#include "ops/loaders/exact/nearest.h"

namespace tfpicpac::retinanet {
namespace {

using exact::Patch;

// tf.image.adjust_contrast on uint8: each channel about its own mean, and truncated. The engine's is about
// the mean grey.
Patch AdjustContrast(const Patch& image, float factor, Arena& arena) {
  const Pixels& from = image.pixels;
  const Patch adjusted = Patch::Allocate(arena, image.rect(), from.channels);
  const size_t step = from.channels, count = from.width * step;
  for (size_t c = 0; c < step; ++c) {
    int64_t sum = 0;
    for (int y = 0; y < from.height; ++y) {
      for (size_t i = c; i < count; i += step) sum += from.Row(y)[i];
    }
    const float mean = sum / (255.0 * from.width * from.height);
    std::array<uint8_t, 256> levels;
    for (int level = 0; level < 256; ++level) {
      levels[level] = std::clamp(((level * (1.f / 255) - mean) * factor + mean) * 255.5f, 0.f, 255.f);
    }
    for (int y = 0; y < from.height; ++y) {
      const uint8_t* in = from.Row(y);
      uint8_t* out = adjusted.pixels.Row(y);
      for (size_t i = c; i < count; i += step) out[i] = levels[in[i]];
    }
  }
  return adjusted;
}

// From the centre of one image to that of the other.
Augmentation Move(const Matrix& matrix, Size from, Size to) {
  const Point before = from.centre(), after = to.centre();
  const Matrix whole =
      Matrix::Translation(after.x, after.y) * matrix * Matrix::Translation(-before.x, -before.y);
  return {Augmentation::Kind::kMove, {whole, to, nullptr}};
}

}  // namespace

Patch Augmentation::Apply(const Patch& image, Arena& arena) const {
  if (kind == Kind::kContrast) return AdjustContrast(image, factor, arena);
  return exact::WarpNearest(image, move.matrix, exact::Whole(move.size), arena);
}

Augmenter::Augmenter(const Spec& spec)
    : type_(spec["type"].Choice<Type>({"FlipLR", "FlipUD", "Rotate", "Rotate1", "Contrast", "users"})) {
  if (type_ == Type::kContrast) factors_ = {spec["lower"].Number(), spec["upper"].Number()};
}

Augmentation Augmenter::Draw(Size size, int64_t shared, RandomGenerator& random) const {
  switch (type_) {
    case Type::kFlipLR:
      return Move(Matrix::Scaling(random.Chance(0.5) ? -1 : 1, 1), size, size);
    case Type::kFlipUD:
      return Move(Matrix::Scaling(1, random.Chance(0.5) ? -1 : 1), size, size);
    case Type::kRotate:
      return Move(Matrix::Rotation(shared % 4 * 90), size, shared % 2 ? Size{size.height, size.width} : size);
    case Type::kRotate1:
      return Move(Matrix::Rotation(shared % 2 ? 0 : 0.9 * shared), size, size);
    case Type::kContrast:
      return {Augmentation::Kind::kContrast, {}, static_cast<float>(random.Uniform(factors_))};
    default:
      return {Augmentation::Kind::kUsers};
  }
}

}  // namespace tfpicpac::retinanet
