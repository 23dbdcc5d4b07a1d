#include "ops/resample/resampling.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "ops/common/stage_clock.h"
#include "ops/geometry/region.h"

namespace tfpicpac {
namespace {

// Bilinear sampling alone covers pixels up to this large; a filter before it would blur more than it helps.
constexpr double kUnfilteredFootprint = 1.15;

// A JPEG, or a TIFF with a pyramid, is decoded smaller only while this much shrinking is left for our filter,
// which keeps the result close to filtering the full image.
constexpr double kFootprintAfterShrink = 2;
constexpr int kMostShrink = 1 << 20;

// The samples that an axis's filters reach.
std::pair<double, double> Reach(const Axis& axis, Interpolation interpolation) {
  const auto [first, last] =
      std::minmax({axis.origin + axis.step * 0.5, axis.origin + axis.step * (axis.count - 0.5)});
  const double radius = axis.Radius(interpolation);
  return {std::min<double>(first, axis.high) - radius, std::max<double>(last, axis.low) + radius};
}

// Cuts the samples [low, high) into equal cells about `footprint` large, and keeps those needed between
// `from` and `to`. When a resize came first, these are its very pixels.
Axis Cells(int low, int high, double footprint, double from, double to) {
  const int all =
      footprint < kUnfilteredFootprint ? high - low : std::max(1, int(std::lround((high - low) / footprint)));
  const double step = double(high - low) / all;
  const Rect kept = Enclose({(from - low) / step - 1, 0, (to - low) / step + 1, 1}, {0, 0, all, 1});
  return {low + kept.x0 * step, step, kept.width(), step, low, high};
}

// For a matrix that only shifts by whole pixels or flips: the rows are copied, and the border around them.
Planes Extend(Planes planes, const Matrix& to_input, Size size, Border border, Arena& arena) {
  std::vector<int> columns(size.width), rows(size.height);
  for (int x = 0; x < size.width; ++x) {
    columns[x] = BorderedIndex(std::floor(to_input({x + 0.5, 0}).x), planes[0].width, border);
  }
  for (int y = 0; y < size.height; ++y) {
    rows[y] = BorderedIndex(std::floor(to_input({0, y + 0.5}).y), planes[0].height, border);
  }
  for (Pixels& plane : planes) plane = Gather(plane, columns, rows, 0, arena);
  return planes;
}

// The plane that a separable pass would make, if that is just a part of a layer of floats.
std::optional<Pixels> PartOfFloats(const std::vector<Layer>& layers, const Axis& x, const Axis& y) {
  const Layer& layer = layers[0];
  const bool is_plane = layers.size() == 1 && layer.pixels.depth == Depth::kF32 && layer.pixels.channels == 1;
  if (!is_plane || layer.step_x > 1 || layer.step_y > 1 || x.step != 1 || y.step != 1) return std::nullopt;
  const int left = x.origin - layer.left, top = y.origin - layer.top;
  return Crop(layer.pixels, {left, top, left + x.count, top + y.count});
}

}  // namespace

Resampling::Resampling(const Fold& fold)
    : size_(fold.size()),
      interpolation_(fold.interpolation()),
      border_(fold.border()),
      copies_(fold.copies()),
      projective_(border_ != Border::kConstant || !(fold.matrix().KeepsAxes() || fold.matrix().SwapsAxes())),
      outlines_(fold.Outlines()) {
  Polygon visible = fold.Visible(outlines_);
  if (visible.empty()) visible = {{0, 0}};  // one pixel, which the fill then hides
  projective_ ? PlanProjective(fold, visible) : PlanAligned(fold, visible);
}

void Resampling::PlanAligned(const Fold& fold, const Polygon& visible) {
  const Box box = Bounds(visible);
  // Only pixels whose centres are inside matter.
  shown_ =
      Enclose({box.x0 + 0.5, box.y0 + 0.5, box.x1 - 0.5, box.y1 - 0.5}, {0, 0, size_.width, size_.height});
  if (outlines_.empty()) shown_ = {0, 0, size_.width, size_.height};
  const Matrix inverse = fold.matrix().Inverse() * Matrix::Translation(shown_.x0, shown_.y0);
  const auto& m = inverse.m;
  const Rect window = fold.window();
  transposed_ = fold.matrix().SwapsAxes();
  const int columns = transposed_ ? shown_.height() : shown_.width();
  const int rows = transposed_ ? shown_.width() : shown_.height();
  x_ = {m[0][2] / m[2][2], (m[0][0] + m[0][1]) / m[2][2], columns, fold.footprint().x, window.x0, window.x1};
  y_ = {m[1][2] / m[2][2], (m[1][0] + m[1][1]) / m[2][2], rows, fold.footprint().y, window.y0, window.y1};
}

void Resampling::PlanProjective(const Fold& fold, const Polygon& visible) {
  const Matrix inverse = fold.matrix().Inverse();
  const Rect window = fold.window();
  Box needed{double(window.x0), double(window.y0), double(window.x1), double(window.y1)};
  if (border_ == Border::kConstant && inverse.IsAffine()) needed = Bounds(Mapped(inverse, visible));
  x_ = Cells(window.x0, window.x1, fold.footprint().x, needed.x0, needed.x1);
  y_ = Cells(window.y0, window.y1, fold.footprint().y, needed.y0, needed.y1);
  to_shrunk_ =
      Matrix::Scaling(1 / x_.step, 1 / y_.step) * Matrix::Translation(-x_.origin, -y_.origin) * inverse;
}

DecodeRequest Resampling::Request() const {
  const auto [x0, x1] = Reach(x_, interpolation_);
  const auto [y0, y1] = Reach(y_, interpolation_);
  DecodeRequest request;
  request.exact = copies_;
  const double finest = std::min(x_.footprint, y_.footprint);
  while (request.shrink < kMostShrink && finest >= 2 * request.shrink * kFootprintAfterShrink)
    request.shrink *= 2;
  // On a subsampled plane the wider filters reach further than the one spare sample that a layer comes with.
  const double margin = overshoots() ? 12 : 0;
  request.region =
      Enclose({x0 - margin, y0 - margin, x1 + margin, y1 + margin}, {x_.low, y_.low, x_.high, y_.high});
  return request;
}

Planes Resampling::Run(const std::vector<Layer>& layers, int channels, Arena& arena) const {
  const InStage stage(Stage::kResample);
  Margins margins;
  if (!projective_) margins = {shown_.x0, shown_.y0, size_.width - shown_.x1, size_.height - shown_.y1};
  if (transposed_) margins = {margins.top, margins.left, margins.bottom, margins.right};
  const std::optional<Pixels> part = projective_ ? PartOfFloats(layers, x_, y_) : std::nullopt;
  Planes planes =
      part ? Planes{*part}
           : ResampleSeparably(layers, channels, x_, y_, interpolation_, arena, /*unrounded=*/false, margins);
  if (projective_ && to_shrunk_.KeepsAxes() && to_shrunk_.IsExact()) {
    return Extend(std::move(planes), to_shrunk_, size_, border_, arena);
  }
  if (projective_) return SampleProjectively(planes, to_shrunk_, size_, copies_, border_, arena);
  if (transposed_) {
    for (Pixels& plane : planes) plane = Transpose(plane, arena);
  }
  return planes;
}

}  // namespace tfpicpac
