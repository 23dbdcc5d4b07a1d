#include "ops/geometry/polygon.h"

#include <algorithm>
#include <cmath>

#include "ops/geometry/boxes.h"

namespace tfpicpac {
namespace {

// The first pixel whose centre is at or past `at`. The small term settles a tie whatever its rounding.
int FirstPixel(double at, int count) {
  const double first = at - (0.5 + 1e-7);
  if (!(first > 0)) return 0;
  if (first >= count) return count;
  const int whole = static_cast<int>(first);
  return whole + (whole < first);
}

struct Edge {
  int top, bottom;  // it crosses the rows [top, bottom)
  Point start;
  double slope;
};

}  // namespace

std::array<HalfPlane, 4> Preimage(const Matrix& matrix, Size size) {
  // With (X, Y, W) the mapped point: X >= 0, width * W - X >= 0, and likewise for Y.
  const auto side = [&](int row, double sign, double extent) {
    const auto term = [&](int j) { return sign * matrix.m[row][j] + extent * matrix.m[2][j]; };
    const double square = term(0) * term(0) + term(1) * term(1);
    if (square == 1) return HalfPlane{term(0), term(1), term(2)};  // as for every crop, pad and flip
    const double length = std::max(std::sqrt(square), 1e-12);
    return HalfPlane{term(0) / length, term(1) / length, term(2) / length};
  };
  return {side(0, 1, 0), side(0, -1, size.width), side(1, 1, 0), side(1, -1, size.height)};
}

void Clip(Polygon& polygon, const HalfPlane& side, double margin) {
  const auto distance = [&](Point p) { return side.Distance(p) + margin; };
  if (std::all_of(polygon.begin(), polygon.end(), [&](Point p) { return distance(p) >= 0; })) return;
  Polygon kept;
  kept.reserve(polygon.size() + 2);
  Point from = polygon.back();
  for (const Point to : polygon) {
    const double d0 = distance(from), d1 = distance(to);
    if ((d0 >= 0) != (d1 >= 0)) {
      const double t = d0 / (d0 - d1);
      kept.push_back({from.x + t * (to.x - from.x), from.y + t * (to.y - from.y)});
    }
    if (d1 >= 0) kept.push_back(to);
    from = to;
  }
  polygon = std::move(kept);
}

Box Bounds(const Polygon& polygon) {
  Box box{polygon[0].x, polygon[0].y, polygon[0].x, polygon[0].y};
  for (const Point p : polygon) box = Enclosing(box, {p.x, p.y, p.x, p.y});
  return box;
}

void Rasterise(const Polygon& polygon, Size size, const SpanUser& use) {
  std::vector<Edge> waiting, active;
  for (size_t i = 0; i < polygon.size(); ++i) {
    Point a = polygon[i], b = polygon[(i + 1) % polygon.size()];
    if (a.y > b.y) std::swap(a, b);
    const int top = FirstPixel(a.y, size.height), bottom = FirstPixel(b.y, size.height);
    if (top < bottom) waiting.push_back({top, bottom, a, (b.x - a.x) / (b.y - a.y)});
  }
  std::sort(waiting.begin(), waiting.end(), [](const Edge& a, const Edge& b) { return a.top > b.top; });
  std::vector<int> crossings;
  for (int y = 0; !waiting.empty() || !active.empty(); ++y) {
    if (active.empty()) y = waiting.back().top;
    for (; !waiting.empty() && waiting.back().top == y; waiting.pop_back()) active.push_back(waiting.back());
    crossings.clear();
    for (const Edge& edge : active) {
      crossings.push_back(FirstPixel(edge.start.x + (y + 0.5 - edge.start.y) * edge.slope, size.width));
    }
    std::sort(crossings.begin(), crossings.end());
    for (size_t i = 1; i < crossings.size(); i += 2) {
      if (crossings[i - 1] < crossings[i]) use(y, crossings[i - 1], crossings[i]);
    }
    const auto ended = [&](const Edge& edge) { return edge.bottom == y + 1; };
    active.erase(std::remove_if(active.begin(), active.end(), ended), active.end());
  }
}

}  // namespace tfpicpac
