#include "ops/geometry/fold.h"

#include <cmath>

#include "ops/geometry/boxes.h"

namespace tfpicpac {
namespace {

constexpr double kRounding = 1e-6;  // pixels; far above the error of a product of matrices

bool Crosses(const HalfPlane& side, Size output) {
  for (const Point corner : output.corners()) {
    if (side.Distance(corner) < -kRounding) return true;
  }
  return false;
}

bool ShowsOutside(const Warp& warp, Size input) {
  for (const HalfPlane& side : Preimage(warp.matrix.Inverse(), input)) {
    if (Crosses(side, warp.size)) return true;
  }
  return false;
}

}  // namespace

Rect Enclose(const Box& box, Rect limits) {
  // fmin and fmax also turn NaN into a limit.
  const auto within = [](double v, int low, int high) { return int(std::fmin(std::fmax(v, low), high)); };
  const int x0 = within(std::floor(box.x0 + kRounding), limits.x0, limits.x1 - 1);
  const int y0 = within(std::floor(box.y0 + kRounding), limits.y0, limits.y1 - 1);
  return {x0, y0, within(std::ceil(box.x1 - kRounding), x0 + 1, limits.x1),
          within(std::ceil(box.y1 - kRounding), y0 + 1, limits.y1)};
}

bool Fold::Add(const Warp& warp) {
  const Sampling& sampling = *warp.sampling;
  const bool resamples = !warp.matrix.IsExact(), exposes = ShowsOutside(warp, size_);
  const bool extends = exposes && sampling.border != Border::kConstant;
  const bool nearest = sampling.interpolation == Interpolation::kNearest;
  // A border repeats the edge of a real image, so it can follow only crops, flips and quarter turns.
  if (extends && (resampled_ || !exposures_.empty() || border_ != Border::kConstant)) return false;
  if (resamples && border_ != Border::kConstant) return false;
  const bool sees_pixels = !sampling.rounds_once && (nearest || interpolation_ == Interpolation::kNearest);
  if (resamples && resampled_ && sees_pixels) return false;

  if (!warp.fills) DropHiddenSides();
  if (resamples || extends) window_ = Enclose(uncropped_, window_);
  if (extends) border_ = sampling.border;
  if (exposes && !extends && warp.fills) exposures_.push_back({matrix_, size_, &sampling});
  if (resamples && !resampled_) interpolation_ = sampling.interpolation;
  resampled_ |= resamples;
  matrix_ = warp.matrix * matrix_;
  size_ = warp.size;
  if (resamples && sampling.antialias && !nearest) {
    const Point stretch = matrix_.Stretch({(window_.x0 + window_.x1) / 2.0, (window_.y0 + window_.y1) / 2.0});
    // A filter wider than the whole window would only cost time.
    const auto widen = [](double so_far, double size, int most) {
      return std::fmax(so_far, std::fmin(size, most));
    };
    footprint_ = {widen(footprint_.x, 1 / stretch.x, window_.width()),
                  widen(footprint_.y, 1 / stretch.y, window_.height())};
  }
  NarrowWindow();
  return true;
}

// Beyond the edges of an image that joins a collage lie other images, and no fill may tint those seams.
void Fold::DropHiddenSides() {
  for (Exposure& exposure : exposures_) {
    const auto sides = Preimage(exposure.to_input * matrix_.Inverse(), exposure.input);
    for (size_t i = 0; i < sides.size(); ++i) exposure.shown[i] &= Crosses(sides[i], size_);
  }
}

void Fold::NarrowWindow() {
  if (!matrix_.KeepsAxes() && !matrix_.SwapsAxes()) return;
  const Matrix inverse = matrix_.Inverse();
  const Point a = inverse({0, 0}), b = inverse(size_.corners()[2]);
  uncropped_ = Common(uncropped_, Spanning(a, b));
}

std::vector<Outline> Fold::Outlines() const {
  std::vector<Outline> outlines;
  for (const Exposure& exposure : exposures_) {
    const auto sides = Preimage(exposure.to_input * matrix_.Inverse(), exposure.input);
    Outline outline{{}, exposure.sampling};
    for (size_t i = 0; i < sides.size(); ++i) {
      if (exposure.shown[i]) outline.sides.push_back(sides[i]);
    }
    if (!outline.sides.empty()) outlines.push_back(std::move(outline));
  }
  return outlines;
}

Polygon Fold::Visible(const std::vector<Outline>& outlines) const {
  const auto corners = size_.corners();
  Polygon visible(corners.begin(), corners.end());
  for (const Outline& outline : outlines) {
    // A pixel whose centre is up to half a pixel outside an outline is partly covered.
    for (const HalfPlane& side : outline.sides) Clip(visible, side, 0.5);
  }
  return visible;
}

}  // namespace tfpicpac
