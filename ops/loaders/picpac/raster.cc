// OpenCV's lines, discs and filled polygons.
#include <algorithm>
#include <cmath>

#include "ops/loaders/picpac/shapes.h"

namespace tfpicpac::picpac {
namespace {

struct Pixel {
  int64_t x, y;
};

// Every loop here runs over the canvas's rows or columns, however far outside it a shape reaches.
class Pen {
 public:
  Pen(const Planes& planes, const std::array<double, 4>& values)
      : planes_(planes), values_(values), width_(planes[0].width), height_(planes[0].height) {}

  // Even-odd.
  void Fill(const std::vector<Pixel>& ring) const {
    const auto [top, bottom] =
        std::minmax_element(ring.begin(), ring.end(), [](Pixel a, Pixel b) { return a.y < b.y; });
    std::vector<double> crossings;
    for (int64_t y = std::max<int64_t>(top->y, 0); y < std::min(bottom->y, height_); ++y) {
      crossings.clear();
      Pixel a = ring.back();
      for (const Pixel b : ring) {
        if ((a.y <= y) != (b.y <= y))
          crossings.push_back(a.x + double((b.x - a.x) * (y - a.y)) / (b.y - a.y));
        a = b;
      }
      std::sort(crossings.begin(), crossings.end());
      for (size_t i = 0; i < crossings.size(); i += 2)
        Span(y, std::ceil(crossings[i]), std::floor(crossings[i + 1]));
    }
  }

  // Bresenham's 8-connected line, from its left end.
  void Line(Pixel a, Pixel b) const {
    if (b.x < a.x) std::swap(a, b);
    const int64_t run = b.x - a.x, rise = std::abs(b.y - a.y), down = b.y < a.y ? -1 : 1;
    if (rise == 0) return Span(a.y, a.x, b.x);
    if (run >= rise) {
      for (int64_t x = std::max<int64_t>(a.x, 0); x <= std::min(b.x, width_ - 1); ++x)
        Span(a.y + down * ((2 * rise * (x - a.x) + run - 1) / (2 * run)), x, x);
      return;
    }
    for (int64_t y = std::max<int64_t>(std::min(a.y, b.y), 0); y <= std::min(std::max(a.y, b.y), height_ - 1);
         ++y) {
      const int64_t x = a.x + (2 * run * std::abs(y - a.y) + rise - 1) / (2 * rise);
      Span(y, x, x);
    }
  }

  // With round ends. OpenCV rounds half the thickness up.
  void ThickLine(Pixel a, Pixel b, int thickness) const {
    const int half = (thickness + 1) / 2;
    const auto pixel = [](double x, double y) { return Pixel{std::llround(x), std::llround(y)}; };
    if (const double length = std::hypot(b.x - a.x, b.y - a.y); length > 0) {
      const double dx = (a.y - b.y) * half / length, dy = (b.x - a.x) * half / length;
      Solid({pixel(a.x + dx, a.y + dy), pixel(a.x - dx, a.y - dy), pixel(b.x - dx, b.y - dy),
             pixel(b.x + dx, b.y + dy)});
    }
    Disc(a, half);
    Disc(b, half);
  }

  void Outline(const std::vector<Pixel>& ring, int thickness) const {
    Pixel a = ring.back();
    for (const Pixel b : ring) {
      thickness > 1 ? ThickLine(a, b, thickness) : Line(a, b);
      a = b;
    }
  }

  void Solid(const std::vector<Pixel>& ring) const {
    Fill(ring);
    Outline(ring, 1);
  }

  void Disc(Pixel centre, int64_t radius) const {
    ForRows(centre, radius, [&](int64_t y, int64_t dy) {
      Span(y, centre.x - Reach(radius, dy), centre.x + Reach(radius, dy));
    });
  }

  // A thin circle is the rim of the disc.
  void Circle(Pixel centre, int64_t radius, int thickness) const {
    const int half = (thickness + 1) / 2;
    const double outer = thickness > 1 ? radius + half + 0.5 : radius;
    const double hole = std::max(radius - half - 0.5, 0.0);
    ForRows(centre, outer, [&](int64_t y, int64_t dy) {
      const int64_t last = Reach(outer, dy);
      const int64_t first = thickness > 1 ? Reach(hole, dy) + 1 : std::min(Reach(outer, dy + 1) + 1, last);
      Span(y, centre.x - last, centre.x - first);
      Span(y, centre.x + first, centre.x + last);
    });
  }

 private:
  // How far a disc reaches sideways, `dy` rows from its centre; -1 beyond it.
  static int64_t Reach(double radius, int64_t dy) {
    return dy > radius || radius == 0 ? -1 : static_cast<int64_t>(std::sqrt(radius * radius - dy * dy));
  }

  // Calls visit(row, its distance from the centre) for the canvas's rows within `reach`.
  template <typename Visit>
  void ForRows(Pixel centre, int64_t reach, Visit visit) const {
    const int64_t last = std::min(centre.y + reach, height_ - 1);
    for (int64_t y = std::max<int64_t>(centre.y - reach, 0); y <= last; ++y) visit(y, std::abs(y - centre.y));
  }

  // Includes both ends.
  void Span(int64_t y, int64_t first, int64_t last) const {
    first = std::max<int64_t>(first, 0), last = std::min(last, width_ - 1);
    if (y < 0 || y >= height_ || first > last) return;
    for (size_t c = 0; c < std::min<size_t>(planes_.size(), 4); ++c) {
      VisitStored(planes_[c].depth, [&](auto zero) {
        using T = decltype(zero);
        std::fill_n(planes_[c].Row<T>(y) + first, last - first + 1, static_cast<T>(values_[c]));
      });
    }
  }

  const Planes& planes_;
  const std::array<double, 4>& values_;
  int64_t width_, height_;
};

// Within the range in which products of differences fit 63 bits.
int64_t Round(double coordinate) { return std::llround(std::clamp(coordinate, -1e9, 1e9)); }

}  // namespace

void Draw(const Shape& shape, Point bias, int thickness, const std::array<double, 4>& values,
          const Planes& planes) {
  const Pen pen(planes, values);
  for (const Polygon& exact : shape.Rings()) {
    std::vector<Pixel> ring;
    for (const Point p : exact) ring.push_back({Round(p.x - bias.x), Round(p.y - bias.y)});
    if (shape.kind == ShapeKind::kPoint) {
      thickness < 0 ? pen.Disc(ring[0], kPointRadius) : pen.Circle(ring[0], kPointRadius, thickness);
    } else if (thickness < 0) {
      pen.Solid(ring);
    } else {
      pen.Outline(ring, thickness);
    }
  }
}

}  // namespace tfpicpac::picpac
