#include "ops/transforms/coverage.h"

#include <algorithm>
#include <cmath>

#include "ops/geometry/boxes.h"

namespace tfpicpac {
namespace {

// The grid on which polygons are measured. Columns cost nothing, since pixels come in spans.
constexpr int kLeastRows = 256, kGridColumns = 1 << 24;

// Calls `use` with rectangles that make up a run-length mask, in the pixels of an image of `size`.
template <typename Use>
void ForEachRectangle(const RunLengths& runs, Size size, Use use) {
  const int64_t height = runs.size.height;
  const double sx = double(size.width) / runs.size.width, sy = double(size.height) / height;
  int64_t start = 0;
  for (size_t i = 0; i < runs.counts.size(); start += runs.counts[i++]) {
    for (int64_t at = start, end = i % 2 ? start + runs.counts[i] : start; at < end;) {
      const int64_t x = at / height, y = at % height, rows = std::min(end - at, height - y);
      const int64_t columns = rows == height ? (end - at) / height : 1;
      use(Box{x * sx, y * sy, (x + columns) * sx, (y + rows) * sy}.corners());
      at += rows * columns;
    }
  }
}

// The area of the rings' union within the regions, which lie in the image.
double RingArea(const std::vector<Polygon>& rings, Size image, const std::vector<Region>& regions) {
  Box bounds = Bounds(rings[0]);
  for (const Polygon& ring : rings) bounds = Enclosing(bounds, Bounds(ring));
  bounds = Common(bounds, Spanning({0, 0}, image.corners()[2]));
  if (!HasArea(bounds)) return 0;
  const Size grid{kGridColumns, std::max<int>(kLeastRows, bounds.height())};
  const Matrix to_grid = Matrix::Scaling(grid.width / bounds.width(), grid.height / bounds.height()) *
                         Matrix::Translation(-bounds.x0, -bounds.y0);
  std::vector<std::pair<int64_t, int64_t>> spans;  // of cells, numbered row by row
  const SpanUser collect = [&](int64_t y, int x0, int x1) {
    spans.emplace_back(y * grid.width + x0, y * grid.width + x1);
  };
  for (const Polygon& ring : rings) {
    for (const Region& region : regions) Rasterise(Mapped(to_grid, region.Cut(ring)), grid, collect);
  }
  if (!std::is_sorted(spans.begin(), spans.end())) std::sort(spans.begin(), spans.end());
  int64_t cells = 0, counted_to = 0;
  for (const auto& [begin, end] : spans) {
    cells += std::max<int64_t>(end - std::max(begin, counted_to), 0);
    counted_to = std::max(counted_to, end);
  }
  return Area(bounds) * cells / grid.width / grid.height;
}

double AreaWithin(const Object& object, Size image, const std::vector<Region>& regions) {
  if (!object.rings.empty()) return RingArea(object.rings, image, regions);
  double area = 0;
  ForEachPolygon(object, image, [&](const Polygon& rectangle) {
    for (const Region& region : regions) area += Area(region.Cut(rectangle));
  });
  return area;
}

}  // namespace

void ForEachPolygon(const Object& object, Size image, const std::function<void(const Polygon&)>& use) {
  if (object.runs) return ForEachRectangle(*object.runs, image, use);
  if (object.rings.empty()) return use(object.box.corners());
  for (const Polygon& ring : object.rings) use(ring);
}

void Rasterise(const Object& object, const Placement& placement, Size output, const SpanUser& use) {
  ForEachPolygon(object, placement.sample->upright_size(), [&](const Polygon& polygon) {
    for (const Region& region : placement.regions) {
      Rasterise(Mapped(placement.to_output, region.Cut(polygon)), output, use);
    }
  });
}

bool CoversAPixel(const Object& object, const Placement& placement, Size output) {
  bool covers = false;
  const SpanUser notice = [&](int, int, int) { covers = true; };
  ForEachPolygon(object, placement.sample->upright_size(), [&](const Polygon& polygon) {
    for (const Region& region : placement.regions) {
      if (!covers) Rasterise(Mapped(placement.to_output, region.Cut(polygon)), output, notice);
    }
  });
  return covers;
}

std::optional<Box> PixelBounds(const Object& object, const Placement& placement, Size output) {
  std::optional<Box> box;
  Rasterise(object, placement, output, [&](int y, int x0, int x1) {
    const Box span{double(x0), double(y), double(x1), y + 1.0};
    box = box ? Enclosing(*box, span) : span;
  });
  return box;
}

double CoveredArea(const Object& object, Size image) { return AreaWithin(object, image, {Region(image)}); }

double Visibility(const Object& object, const Placement& placement) {
  const Size image = placement.sample->upright_size();
  const double area = CoveredArea(object, image);
  return area > 0 ? AreaWithin(object, image, placement.regions) / area : 1;
}

}  // namespace tfpicpac
