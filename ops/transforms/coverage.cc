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

// The share of the object's pixels in the frame that reach the output. Of many, an even sample is followed.
double ShareCarried(const Object& object, const Placement& placement) {
  constexpr int64_t kMostFollowed = 2048;
  if (placement.plain()) return 1;
  const Stencil pixels([&](const SpanUser& use) { RasteriseInFrame(object, placement, use); });
  const auto for_each_span = [&](const SpanUser& use) {
    for (int y = pixels.bounds().y0; y < pixels.bounds().y1; ++y) pixels.ForEachSpan(y, use);
  };
  int64_t count = 0;
  for_each_span([&](int, int x0, int x1) { count += x1 - x0; });
  // One is followed in each run of this many, at a place that does not keep time with the rows.
  const int64_t run = count / kMostFollowed + 1;
  int64_t passed = 0, followed = 0, carried = 0;
  const auto next = [&] { return followed * run + int64_t(Scramble(followed) % run); };
  for_each_span([&](int y, int x0, int x1) {
    for (; next() < passed + x1 - x0; ++followed) {
      carried += Carry(placement, Point{x0 + (next() - passed) + 0.5, y + 0.5}).has_value();
    }
    passed += x1 - x0;
  });
  return followed ? double(carried) / followed : 1;
}

}  // namespace

void ForEachPolygon(const Object& object, Size image, const std::function<void(const Polygon&)>& use) {
  if (object.runs) return ForEachRectangle(*object.runs, image, use);
  if (object.rings.empty()) return use(object.box.corners());
  for (const Polygon& ring : object.rings) use(ring);
}

void RasteriseInFrame(const Object& object, const Placement& placement, const SpanUser& use) {
  ForEachPolygon(object, placement.sample->upright_size(), [&](const Polygon& polygon) {
    for (const Region& region : placement.regions) {
      Rasterise(Mapped(placement.to_frame, region.Cut(polygon)), placement.frame, use);
    }
  });
}

void Rasterise(const Object& object, const Placement& placement, const SpanUser& use) {
  Carry(placement, [&](const SpanUser& collect) { RasteriseInFrame(object, placement, collect); }, use);
}

bool CoversAPixel(const Object& object, const Placement& placement) {
  if (!placement.plain()) return PixelBounds(object, placement).has_value();
  bool covers = false;
  const SpanUser notice = [&](int, int, int) { covers = true; };
  ForEachPolygon(object, placement.sample->upright_size(), [&](const Polygon& polygon) {
    for (const Region& region : placement.regions) {
      if (!covers) Rasterise(Mapped(placement.to_frame, region.Cut(polygon)), placement.frame, notice);
    }
  });
  return covers;
}

std::optional<Box> PixelBounds(const Object& object, const Placement& placement) {
  std::optional<Box> box;
  Rasterise(object, placement, [&](int y, int x0, int x1) {
    const Box span{double(x0), double(y), double(x1), y + 1.0};
    box = box ? Enclosing(*box, span) : span;
  });
  return box;
}

double CoveredArea(const Object& object, Size image) { return AreaWithin(object, image, {Region(image)}); }

double Visibility(const Object& object, const Placement& placement) {
  const Size image = placement.sample->upright_size();
  const double area = CoveredArea(object, image);
  return area > 0 ? AreaWithin(object, image, placement.regions) / area * ShareCarried(object, placement) : 1;
}

}  // namespace tfpicpac
