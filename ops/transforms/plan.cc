#include "ops/transforms/plan.h"

#include <algorithm>
#include <cmath>

#include "ops/common/error.h"
#include "ops/transforms/framing.h"

namespace tfpicpac {

Plan Cutout::Cropped() const {
  const Rect bounds = stencil->bounds();
  Plan cropped = *partner;
  Frame(cropped, bounds.x0, bounds.y0, {bounds.width(), bounds.height()}, kPlain);
  return cropped;
}

void Plan::Move(const Matrix& matrix, Size size, const Sampling& sampling) {
  if (size.width < 1 || size.height < 1) Fail(ErrorKind::kBadArgument, "a transform lacks its size");
  // A TIFF may start past the limit, and be flipped or turned before it is cropped.
  const int64_t most = std::max(max_pixels_, int64_t{size_.width} * size_.height);
  if (int64_t{size.width} * size.height > most || size.width >= kMaxSide || size.height >= kMaxSide) {
    Fail(ErrorKind::kBadData, "a transform would make this ", size_.width, "x", size_.height, " image ",
         size.width, "x", size.height, ", past the limit of ", max_pixels_,
         " pixels; bound its size, or raise max_pixels");
  }
  matrix_ = matrix * matrix_;
  if (!std::isnormal(matrix.Determinant()) || !std::isnormal(matrix_.Determinant())) {
    Fail(ErrorKind::kBadArgument, "a transform collapses the image to a line or a point; narrow its ranges");
  }
  actions_.push_back(Warp{matrix, size, &sampling});
  size_ = size;
}

void Plan::Distort(Distortion distortion) {
  if (distortion.field->size() != size_) {
    distortion.field = std::make_shared<Field>(distortion.field->Resized(size_));
  }
  actions_.push_back(std::move(distortion));
}

void Plan::CutOut(Plan partner, const Stencil& stencil, Size size, std::vector<const Object*> objects) {
  const double x = double(size_.width) / size.width, y = double(size_.height) / size.height;
  auto fitted = std::make_shared<Stencil>(size == size_ ? stencil : stencil.Scaled(x, y));
  if (fitted->bounds().empty()) return;
  std::sort(objects.begin(), objects.end());
  actions_.push_back(
      Cutout{std::make_shared<Plan>(std::move(partner)), std::move(fitted), std::move(objects)});
}

void Plan::Cover(Plan partner, int x, int y) {
  actions_.push_back(Paste{std::make_shared<Plan>(std::move(partner)), x, y, 1});
}

void Plan::Blend(Plan partner, double opacity) {
  actions_.push_back(Paste{std::make_shared<Plan>(std::move(partner)), 0, 0, opacity});
}

void Plan::Take(const Step& step, RandomGenerator& random) {
  const size_t before = taken_.size();
  step.Draw(*this, random);
  taken_.resize(before);
  taken_.push_back(&step);
}

Plan Plan::DrawPartner(RandomGenerator& random) const {
  if (!partners_)
    Fail(ErrorKind::kBadArgument, "a transform that mixes images needs a dataset to draw them from");
  return partners_->DrawPartner(taken_, random.Bits() ^ partner_salt_);
}

BatchState& Plan::batch() const {
  if (!partners_) Fail(ErrorKind::kBadArgument, "a transform that depends on the batch needs one");
  return partners_->batch();
}

}  // namespace tfpicpac
