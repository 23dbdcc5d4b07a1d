#include "ops/geometry/raster.h"

#include <algorithm>
#include <cmath>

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
