#include "ops/geometry/stencil.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "ops/common/simd.h"
#include "ops/geometry/boxes.h"

namespace tfpicpac {
namespace {

constexpr int kPointsAtOnce = 512;

Box AsBox(Rect rect) { return {double(rect.x0), double(rect.y0), double(rect.x1), double(rect.y1)}; }

// Passes on the runs of `value` among the flags, each 1 or 0, of the columns [x0, x1).
void ForEachRunOf(bool value, const uint8_t* flags, int y, int x0, int x1, const SpanUser& use) {
  const auto find = [&](bool wanted, int from) {
    const void* found = std::memchr(flags + (from - x0), wanted, x1 - from);
    return found ? x0 + int(static_cast<const uint8_t*>(found) - flags) : x1;
  };
  for (int begin = find(value, x0); begin < x1;) {
    const int end = find(!value, begin);
    use(y, begin, end);
    begin = find(value, end);
  }
}

}  // namespace

Stencil::Stencil(Rect bounds)
    : bounds_(bounds), stride_(bounds.width() + 2), flags_(stride_ * (bounds.height() + 2)) {}

Stencil::Stencil(const SpanSource& source) {
  std::vector<Rect> spans;
  source([&](int y, int x0, int x1) { spans.push_back({x0, y, x1, y + 1}); });
  Rect all = spans.empty() ? Rect() : spans[0];
  for (const Rect& span : spans) {
    all = {std::min(all.x0, span.x0), std::min(all.y0, span.y0), std::max(all.x1, span.x1),
           std::max(all.y1, span.y1)};
  }
  *this = Stencil(all);
  for (const Rect& span : spans) std::memset(&flags_[Index(span.x0, span.y0)], 1, span.width());
}

template <typename At>
void Stencil::Look(int count, At at, uint8_t* found) const {
  Vectorized([=, bounds = bounds_, flags = flags_.data(), stride = stride_] {
    // Ties fall as they do for masks. In this order, min and max also turn NaN into a place on the rim.
    const auto place = [](double coordinate, int first, int length) {
      return static_cast<int32_t>(std::min(std::max(0.0, coordinate + (1e-9 + 1 - first)), length + 1.0));
    };
    int32_t columns[kPointsAtOnce], rows[kPointsAtOnce];
    for (int done = 0; done < count; done += kPointsAtOnce) {
      const int now = std::min(kPointsAtOnce, count - done);
      for (int i = 0; i < now; ++i) {
        const Point point = at(done + i);
        columns[i] = place(point.x, bounds.x0, bounds.width());
        rows[i] = place(point.y, bounds.y0, bounds.height());
      }
      for (int i = 0; i < now; ++i) found[done + i] = flags[rows[i] * stride + columns[i]];
    }
  });
}

bool Stencil::Holds(Point point) const {
  uint8_t found;
  Look(1, [=](int) { return point; }, &found);
  return found;
}

void Stencil::ForEachSpan(int y, const SpanUser& use) const {
  if (y < bounds_.y0 || y >= bounds_.y1) return;
  ForEachRunOf(true, &flags_[Index(bounds_.x0, y)], y, bounds_.x0, bounds_.x1, use);
}

void Stencil::Filter(const Matrix& to_stencil, bool on, int y, int x0, int x1, const SpanUser& use) const {
  const Point first = to_stencil({x0 + 0.5, y + 0.5}), last = to_stencil({x1 - 0.5, y + 0.5});
  if (Intersection(Widened(Spanning(first, last), 0.5), AsBox(bounds_)) == 0) {
    if (!on) use(y, x0, x1);
    return;
  }
  const auto& m = to_stencil.m;
  if (to_stencil.IsExact() && m[0][0] == 1 && m[1][1] == 1) {
    const int shift = static_cast<int>(m[0][2]);
    const int begin = std::max(x0, bounds_.x0 - shift), end = std::min(x1, bounds_.x1 - shift);
    if (!on && x0 < begin) use(y, x0, begin);
    ForEachRunOf(on, &flags_[Index(begin + shift, static_cast<int>(first.y))], y, begin, end, use);
    if (!on && end < x1) use(y, end, x1);
    return;
  }
  std::vector<uint8_t> found(x1 - x0);
  Look(x1 - x0, [=](int i) { return to_stencil({x0 + i + 0.5, y + 0.5}); }, found.data());
  ForEachRunOf(on, found.data(), y, x0, x1, use);
}

Stencil Stencil::Through(const Field& field) const {
  const Rect reach = bounds_.empty() ? Rect() : field.Reach(AsBox(bounds_));
  Stencil moved(reach);
  FieldScanner scanner(field, reach.x0, reach.x1);
  std::vector<float> xs(reach.width()), ys(xs);
  const auto at = [xs = xs.data(), ys = ys.data()](int i) { return Point{xs[i], ys[i]}; };
  for (int y = reach.y0; y < reach.y1 && !xs.empty(); ++y) {
    scanner.Locate(y, xs.data(), ys.data());
    Look(reach.width(), at, &moved.flags_[moved.Index(reach.x0, y)]);
  }
  return moved;
}

Stencil Stencil::Scaled(double x, double y) const {
  return Stencil([&](const SpanUser& use) {
    const Matrix to_stencil = Matrix::Scaling(1 / x, 1 / y);
    for (int row = int(bounds_.y0 * y); row < bounds_.y1 * y; ++row) {
      Filter(to_stencil, true, row, int(bounds_.x0 * x), int(std::ceil(bounds_.x1 * x)), use);
    }
  });
}

}  // namespace tfpicpac
