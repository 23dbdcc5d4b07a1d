#include "ops/geometry/field.h"

#include <algorithm>
#include <cmath>

#include "ops/common/simd.h"
#include "ops/geometry/boxes.h"

namespace tfpicpac {
namespace {

// The cell in which a position lies that is counted in cells, or else the nearest.
int CellAt(double position, int cells) { return static_cast<int>(std::clamp(position, 0.0, cells - 1.0)); }

}  // namespace

Field::Field(Size size, Size cells, std::vector<float> dx, std::vector<float> dy)
    : size_(size),
      cells_(cells),
      density_{double(cells.width) / size.width, double(cells.height) / size.height},
      dx_(std::move(dx)),
      dy_(std::move(dy)),
      extremes_(Extremes(Spanning({0, 0}, size.corners()[2]))) {}

Field Field::Resized(Size size) const {
  Field resized(size, cells_, dx_, dy_);
  resized.Scale(double(size.width) / size_.width, double(size.height) / size_.height);
  return resized;
}

void Field::Scale(double x, double y) {
  for (float& shift : dx_) shift *= x;
  for (float& shift : dy_) shift *= y;
  extremes_ = Extremes(Spanning({0, 0}, size_.corners()[2]));
}

// The stretch is 1 plus the least eigenvalue of the symmetric part of the displacements' derivative. Within a
// cell that derivative is a mean of those at its corners, so the corners decide.
void Field::KeepStretchAbove(double share) {
  const int columns = cells_.width;
  const size_t stride = columns + 1;
  std::vector<float> squeezes(columns, 0.f);
  for (int row = 0; row < cells_.height; ++row) {
    Vectorized([=, dx = &dx_[row * stride], dy = &dy_[row * stride], across = float(density_.x),
                down = float(density_.y), most = squeezes.data()] {
      for (const size_t below : {size_t{0}, stride}) {
        for (const int right : {0, 1}) {
#pragma GCC ivdep
          for (int i = 0; i < columns; ++i) {
            const float xx = (dx[below + i + 1] - dx[below + i]) * across;
            const float yx = (dy[below + i + 1] - dy[below + i]) * across;
            const float xy = (dx[stride + i + right] - dx[i + right]) * down;
            const float yy = (dy[stride + i + right] - dy[i + right]) * down;
            const float spread = std::sqrt((xx - yy) * (xx - yy) + (xy + yx) * (xy + yx));
            most[i] = std::max(most[i], (spread - xx - yy) / 2);
          }
        }
      }
    });
  }
  const double squeeze = *std::max_element(squeezes.begin(), squeezes.end());
  if (squeeze > 1 - share) Scale((1 - share) / squeeze, (1 - share) / squeeze);
}

// Past the image's edge, the displacement is that of the nearest point on it.
Field::Tangent Field::At(Point output) const {
  const double u = std::clamp<double>(output.x, 0, size_.width) * density_.x;
  const double v = std::clamp<double>(output.y, 0, size_.height) * density_.y;
  const int column = CellAt(u, cells_.width), row = CellAt(v, cells_.height);
  const double across = output.x >= 0 && output.x <= size_.width ? density_.x : 0;
  const double down = output.y >= 0 && output.y <= size_.height ? density_.y : 0;
  const size_t stride = cells_.width + 1, corner = row * stride + column;
  const auto interpolate = [&, s = u - column, t = v - row](const float* at) {
    const double upper = at[1] - at[0], lower = at[stride + 1] - at[stride];
    const double top = at[0] + upper * s, bottom = at[stride] + lower * s;
    return std::array{top + (bottom - top) * t, (upper + (lower - upper) * t) * across,
                      (bottom - top) * down};
  };
  const auto [x, xx, xy] = interpolate(&dx_[corner]);
  const auto [y, yx, yy] = interpolate(&dy_[corner]);
  return {{output.x + x, output.y + y}, {1 + xx, yx}, {xy, 1 + yy}};
}

// Newton's method. A step that overshoots is halved.
Point Field::Invert(Point input) const {
  constexpr double kCloseEnough = 1e-5;  // pixels
  constexpr int kMostSteps = 100, kMostHalvings = 6;
  const auto miss = [&](const Tangent& tangent) {
    const double x = input.x - tangent.at.x, y = input.y - tangent.at.y;
    return x * x + y * y;
  };
  Point output = input;
  Tangent here = At(output);
  for (int steps = 0; steps < kMostSteps && miss(here) > kCloseEnough * kCloseEnough; ++steps) {
    const auto [at, a, b] = here;
    const double x = input.x - at.x, y = input.y - at.y, determinant = a.x * b.y - a.y * b.x;
    Point step{(x * b.y - y * b.x) / determinant, (y * a.x - x * a.y) / determinant};
    const double before = miss(here);
    here = At({output.x + step.x, output.y + step.y});
    // The last is taken even if it is no better, since it leads out of a cell whose slopes mislead.
    for (int halvings = 0; halvings < kMostHalvings && miss(here) >= before; ++halvings) {
      step = {step.x / 2, step.y / 2};
      here = At({output.x + step.x, output.y + step.y});
    }
    output = {output.x + step.x, output.y + step.y};
  }
  return output;
}

Box Field::Extremes(const Box& part) const {
  const int x0 = CellAt(part.x0 * density_.x, cells_.width), x1 = CellAt(part.x1 * density_.x, cells_.width);
  const int y0 = CellAt(part.y0 * density_.y, cells_.height);
  const int y1 = CellAt(part.y1 * density_.y, cells_.height);
  const int count = x1 - x0 + 2;
  const auto range = [&](const std::vector<float>& shifts) {
    // By columns first, which vectorises.
    std::vector<float> least(count, INFINITY), most(count, -INFINITY);
    for (int row = y0; row <= y1 + 1; ++row) {
      const float* values = &shifts[size_t(row) * (cells_.width + 1) + x0];
      for (int i = 0; i < count; ++i) least[i] = std::min(least[i], values[i]);
      for (int i = 0; i < count; ++i) most[i] = std::max(most[i], values[i]);
    }
    return std::pair(*std::min_element(least.begin(), least.end()),
                     *std::max_element(most.begin(), most.end()));
  };
  const auto [least_x, most_x] = range(dx_);
  const auto [least_y, most_y] = range(dy_);
  return {least_x, least_y, most_x, most_y};
}

Rect Field::Reach(const Box& input) const {
  const auto within = [&](const Box& shifts) {
    return Box{input.x0 - shifts.x1, input.y0 - shifts.y1, input.x1 - shifts.x0, input.y1 - shifts.y0};
  };
  const Box box = Widened(within(Extremes(within(extremes_))), 1);
  const auto line = [](double at, int side) { return static_cast<int>(std::clamp<double>(at, 0, side)); };
  return {line(box.x0, size_.width), line(box.y0, size_.height), line(box.x1, size_.width),
          line(box.y1, size_.height)};
}

FieldScanner::FieldScanner(const Field& field, int x0, int x1)
    : field_(field), x0_(x0), cells_(x1 - x0), shares_(x1 - x0), upper_(2 * cells_.size()), lower_(upper_) {
  for (int x = x0; x < x1; ++x) {
    const double position = (x + 0.5) * field.density_.x;
    cells_[x - x0] = CellAt(position, field.cells_.width);
    shares_[x - x0] = position - cells_[x - x0];
  }
}

void FieldScanner::Spread(int row, std::vector<float>& to) const {
  const size_t first = size_t(row) * (field_.cells_.width + 1);
  Vectorized([dx = &field_.dx_[first], dy = &field_.dy_[first], cells = cells_.data(),
              shares = shares_.data(), count = cells_.size(), out = to.data()] {
#pragma GCC ivdep
    for (size_t i = 0; i < count; ++i) {
      const int32_t cell = cells[i];
      out[i] = dx[cell] + (dx[cell + 1] - dx[cell]) * shares[i];
      out[count + i] = dy[cell] + (dy[cell + 1] - dy[cell]) * shares[i];
    }
  });
}

void FieldScanner::Locate(int y, float* xs, float* ys) {
  const double position = (y + 0.5) * field_.density_.y;
  const int row = CellAt(position, field_.cells_.height);
  if (row != row_) {
    std::swap(upper_, lower_);
    if (row != row_ + 1) Spread(row, upper_);
    Spread(row + 1, lower_);
    row_ = row;
  }
  Vectorized([=, upper = upper_.data(), lower = lower_.data(), share = float(position - row), x0 = x0_,
              count = int(cells_.size())] {
#pragma GCC ivdep
    for (int i = 0; i < count; ++i) {
      xs[i] = (x0 + i + 0.5f) + (upper[i] + (lower[i] - upper[i]) * share);
      ys[i] = (y + 0.5f) + (upper[count + i] + (lower[count + i] - upper[count + i]) * share);
    }
  });
}

}  // namespace tfpicpac
