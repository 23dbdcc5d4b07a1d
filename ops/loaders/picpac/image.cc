#include "ops/loaders/picpac/image.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "ops/common/error.h"
#include "ops/geometry/fold.h"
#include "ops/pixels/filters.h"
#include "ops/resample/rearrange.h"
#include "ops/resample/resampling.h"

namespace tfpicpac::picpac {
namespace {

std::vector<int> Counting(int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Axis Whole(int extent) { return {0, 1, extent, 1, 0, extent}; }

// The input samples that an axis reads.
std::pair<int, int> Reach(const Axis& axis, bool blends) {
  const auto [low, high] = std::minmax({axis.origin, axis.origin + axis.step * axis.count});
  return {std::clamp<double>(std::floor(low) - blends, axis.low, axis.high - 1),
          std::clamp<double>(std::ceil(high) + blends, axis.low + 1, axis.high)};
}

}  // namespace

Size CheckedSize(double width, double height) {
  if (!(width >= 1 && height >= 1 && width * height <= kDefaultMaxPixels)) {
    Fail(ErrorKind::kBadArgument, "the result would be ", width, " wide and ", height,
         " high, but an image has from 1 to ", kDefaultMaxPixels, " pixels");
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

Image::Image(Planes planes, Depth depth, Arena& arena)
    : size_{planes[0].width, planes[0].height}, depth_(depth), planes_(std::move(planes)), arena_(&arena) {}

Image::Image(Size size, Decoder decoder, std::vector<int> sources, Depth depth, Arena& arena)
    : size_(size),
      depth_(depth),
      view_(View{Whole(size.width), Whole(size.height), false, std::move(decoder), std::move(sources)}),
      arena_(&arena) {}

Image Image::FromPixels(const Pixels& pixels, const std::vector<int>& sources, Depth depth, Arena& arena) {
  Planes planes;
  for (const int source : sources) planes.push_back(ExtractPlane(pixels, source, depth, arena));
  return Image(std::move(planes), depth, arena);
}

Image Image::FromPixels(const Pixels& pixels, Arena& arena) {
  return FromPixels(pixels, Counting(pixels.channels), pixels.depth, arena);
}

Image Image::Filled(Size size, int channels, Depth depth, double value, Arena& arena) {
  return Image(Planes(channels, FilledPlane(size, depth, value, arena)), depth, arena);
}

void Image::Frame(int x, int y, Size size, Border border, double fill) {
  const Rect shown{std::max(x, 0), std::max(y, 0), std::min(x + size.width, size_.width),
                   std::min(y + size.height, size_.height)};
  const bool inside = shown.width() == size.width && shown.height() == size.height;
  if (inside || (border == Border::kConstant && !shown.empty())) {
    if (view_) {
      view_->x.origin += view_->x.step * shown.x0, view_->x.count = shown.width();
      view_->y.origin += view_->y.step * shown.y0, view_->y.count = shown.height();
    } else {
      for (Pixels& plane : planes_) plane = Crop(plane, shown);
    }
    size_ = {shown.width(), shown.height()};
    x -= shown.x0, y -= shown.y0;
  }
  if (inside) return;
  Select(BorderedIndices(x, size.width, size_.width, border),
         BorderedIndices(y, size.height, size_.height, border), Saturate(fill, depth_));
}

void Image::Select(const std::vector<int>& columns, const std::vector<int>& rows, double fill) {
  Settle();
  if (fill != Saturate(fill, Depth::kU8)) Store(StoredAs(depth_));
  for (Pixels& plane : planes_) plane = Gather(plane, columns, rows, fill, *arena_);
  size_ = {planes_[0].width, planes_[0].height};
}

void Image::Mirror(bool horizontally) {
  if (view_) {
    Axis& axis = horizontally ? view_->x : view_->y;
    axis.origin += axis.step * axis.count;
    axis.step = -axis.step;
  } else {
    std::vector<int> columns = Counting(size_.width), rows = Counting(size_.height);
    std::vector<int>& mirrored = horizontally ? columns : rows;
    std::reverse(mirrored.begin(), mirrored.end());
    Select(columns, rows, 0);
  }
}

void Image::Transpose() {
  Settle();
  for (Pixels& plane : planes_) plane = tfpicpac::Transpose(plane, *arena_);
  size_ = {size_.height, size_.width};
}

void Image::ResizeBilinear(Size size, Point step) {
  if (size == size_ && step.x == 1 && step.y == 1) return;
  if (!view_ || view_->blends || !queue_.empty()) {
    Settle();
    view_ = View{Whole(size_.width), Whole(size_.height), false, {}, Counting(planes_.size())};
  }
  const auto stretch = [](Axis& axis, double factor, int count) {
    std::tie(axis.low, axis.high) = Reach(axis, false);  // what was cropped away must not bleed in
    axis.step *= factor;
    axis.count = count;
  };
  stretch(view_->x, step.x, size.width);
  stretch(view_->y, step.y, size.height);
  view_->blends = true;
  size_ = size;
  RoundBlends();
}

void Image::ResizeNearest(Size size) {
  const auto nearest = [](int extent, int count) {
    // The reciprocal of the scale, as in OpenCV: it decides which way exact multiples fall.
    const double step = 1 / (double(count) / extent);
    std::vector<int> indices(count);
    for (int i = 0; i < count; ++i) indices[i] = std::min(static_cast<int>(i * step), extent - 1);
    return indices;
  };
  if (size != size_) Select(nearest(size_.width, size.width), nearest(size_.height, size.height), 0);
}

void Image::Warp(const Matrix& matrix, bool nearest, Border border) {
  const Matrix to_input = Matrix::Translation(0.5, 0.5) * matrix.Inverse() * Matrix::Translation(-0.5, -0.5);
  const Rect whole{0, 0, size_.width, size_.height};
  // The resampler would pass int32 labels through floats.
  if (nearest) return void(*this = Warped(to_input, whole, nearest, border));
  const auto warp = [input = *this, to_input, border](Rect region) {
    std::vector<Layer> layers;
    Image part = Image(input).Warped(to_input, region, false, border);
    for (const Pixels& plane : part.Settle()) layers.push_back({plane, region.x0, region.y0});
    return layers;
  };
  *this = Image(size_, warp, Counting(channels()), depth_, *arena_);
}

Image Image::Warped(Matrix to_input, Rect region, bool nearest, Border border) {
  to_input = to_input * Matrix::Translation(region.x0, region.y0);
  const Size size{region.width(), region.height()};
  Polygon corners;
  for (const Point corner : size.corners()) corners.push_back(to_input(corner));
  const Box read = Bounds(corners), padded{read.x0 - 1, read.y0 - 1, read.x1 + 1, read.y1 + 1};
  // A ring of zeros, repeated outwards, is a constant border that blends with the edge as OpenCV's does.
  const int ring = border == Border::kConstant;
  const Rect all{-ring, -ring, size_.width + ring, size_.height + ring};
  const Rect needed = border == Border::kReflect ? all : Enclose(padded, all);
  Frame(needed.x0, needed.y0, {needed.width(), needed.height()}, border);
  if (Settle()[0].depth == Depth::kI32 && !nearest) Store(Depth::kF32);
  Image warped(SampleProjectively(planes_, Matrix::Translation(-needed.x0, -needed.y0) * to_input, size,
                                  nearest, border, *arena_, /*unrounded=*/!nearest && depth_ != Depth::kU8),
               depth_, *arena_);
  if (!nearest) warped.RoundBlends();
  return warped;
}

void Image::Blur(float sigma, int radius, Border border) {
  const Size size = size_;
  Frame(-radius, -radius, CheckedSize(size.width + 2 * radius, size.height + 2 * radius), border);
  Settle();
  if (depth_ != Depth::kU8) Store(Depth::kF32);
  Canvas canvas = MakeCanvas();
  GaussianBlur(canvas, sigma, radius);
  planes_ = canvas.Settle();
  Frame(radius, radius, size, border);
  RoundBlends();
}

void Image::RoundBlends() {
  if (depth_ == Depth::kU16 || depth_ == Depth::kI32) QueueRounding();
}

void Image::Store(Depth stored) {
  for (Pixels& plane : planes_) plane = CastPlane(plane, stored, *arena_);
}

void Image::Recolour(RowOp change) {
  queue_.push_back([change = std::move(change)](Canvas& canvas) { canvas.Then(change); });
  QueueRounding();
}

void Image::Standardise(const std::vector<Standard>& standards) {
  Standard* kept = arena_->Allocate<Standard>(standards.size());
  std::copy(standards.begin(), standards.end(), kept);
  queue_.push_back([kept](Canvas& canvas) { canvas.ThenStandardise(kept); });
  QueueRounding();
}

void Image::QueueRounding() {
  if (depth_ == Depth::kF32) return;
  queue_.push_back([depth = depth_](Canvas& canvas) {
    canvas.Then([depth, channels = canvas.channels()](const Row& row) {
      RoundValues(row.values, channels * row.spacing, depth);
    });
  });
}

void Image::Rearrange(const std::vector<int>& sources) {
  const Planes before = Settle();
  planes_.clear();
  for (const int source : sources) planes_.push_back(before[source]);
}

void Image::Resolve() {
  if (!view_) return;
  const View view = *std::exchange(view_, std::nullopt);
  std::vector<Layer> layers;
  if (view.decoder) {
    const auto [x0, x1] = Reach(view.x, view.blends);
    const auto [y0, y1] = Reach(view.y, view.blends);
    layers = view.decoder({x0, y0, x1, y1});
  } else {
    for (const Pixels& plane : planes_) layers.push_back({plane});
  }
  const int needed = *std::max_element(view.sources.begin(), view.sources.end()) + 1;
  // A warp gives exactly the region that it is asked for.
  const bool done = !view.blends && view.x.step == 1 && view.y.step == 1 && layers[0].pixels.channels == 1 &&
                    Size{layers[0].pixels.width, layers[0].pixels.height} == size_;
  if (done) {
    planes_.clear();
    for (const int source : view.sources) planes_.push_back(layers[source].pixels);
    return;
  }
  const Planes resampled =
      ResampleSeparably(layers, needed, view.x, view.y, Interpolation::kBilinear, *arena_,
                        /*unrounded=*/view.blends && depth_ != Depth::kU8);
  planes_.clear();
  for (const int source : view.sources) planes_.push_back(resampled[source]);
}

Canvas Image::MakeCanvas() {
  if (planes_[0].depth == Depth::kI32) Store(Depth::kF32);
  Tone tone;
  tone.eight_bit = depth_ == Depth::kU8;
  tone.colours = planes_.size();
  Canvas canvas(planes_, planes_.size(), tone, *arena_);
  for (const auto& change : queue_) change(canvas);
  return canvas;
}

const Planes& Image::Settle() {
  Resolve();
  if (!queue_.empty()) planes_ = MakeCanvas().Settle();
  queue_.clear();
  return planes_;
}

const Planes& Image::Unshare() {
  Select(Counting(size_.width), Counting(size_.height), 0);
  Store(StoredAs(depth_));
  return planes_;
}

void Image::Write(void* to, bool channels_first, bool swap) {
  Resolve();
  if (depth_ == Depth::kI32) {
    Settle();
    Store(depth_);
  }
  if (queue_.empty()) {
    Image image = *this;
    if (swap) std::swap(image.planes_[0], image.planes_[2]);
    if (planes_[0].depth != depth_) return image.WriteCanvas(image.MakeCanvas(), to, channels_first);
    return WritePlanes(image.planes_, channels_first, to);
  }
  Canvas canvas = MakeCanvas();
  if (swap) canvas.Then([](const Row& row) { std::swap_ranges(row[0], row[0] + row.width, row[2]); });
  WriteCanvas(canvas, to, channels_first);
}

void Image::WriteCanvas(const Canvas& canvas, void* to, bool channels_first) const {
  channels_first ? canvas.WritePlanes(TypeOf(depth_), to) : canvas.WriteInterleaved(TypeOf(depth_), to);
}

}  // namespace tfpicpac::picpac
