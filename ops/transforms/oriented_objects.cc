#include "ops/transforms/oriented_objects.h"

#include <algorithm>

#include "ops/geometry/boxes.h"

namespace tfpicpac {
namespace {

// In the upright image.
Polygon StoredHull(const Object& object, const Placement& placement) {
  Polygon vertices;
  ForEachPolygon(object, placement.sample->upright_size(), [&](const Polygon& polygon) {
    vertices.insert(vertices.end(), polygon.begin(), polygon.end());
  });
  return ConvexHull(std::move(vertices));
}

// Around the centres of the output's pixels that show it.
Polygon PixelHull(const Object& object, const Placement& placement) {
  Polygon centres;
  Rasterise(object, placement, [&](int y, int x0, int x1) {
    centres.push_back({x0 + 0.5, y + 0.5});
    centres.push_back({x1 - 0.5, y + 0.5});
  });
  return ConvexHull(std::move(centres));
}

bool ShowsAll(const Placement& placement, const Polygon& hull) {
  const auto holds_all = [&](const Region& region) {
    return std::all_of(hull.begin(), hull.end(), [&](Point vertex) { return region.Holds(vertex); });
  };
  return placement.plain() && std::any_of(placement.regions.begin(), placement.regions.end(), holds_all);
}

OrientedBox LeastAround(const Polygon& hull, double margin) {
  const double angle = LeastAreaAngle(hull);
  return Oriented(Widened(Bounds(Mapped(Levelling(angle), hull)), margin), angle);
}

// Returns the rectangle around what is in view, along the stored direction `stored_angle`. A sliver that
// covers none of the `pixels` adds nothing.
std::optional<OrientedBox> AroundPart(const PlacedObject& object, const Polygon& pixels,
                                      double stored_angle) {
  const Placement& placement = *object.placement;
  const Point middle{(object.box.x0 + object.box.x1) / 2, (object.box.y0 + object.box.y1) / 2};
  const Point from = placement.to_source(middle), step = Levelling(-stored_angle)({1e-3, 0});
  const double angle = AngleOf(middle, placement.to_frame({from.x + step.x, from.y + step.y}));
  const Matrix levelling = Levelling(angle), from_source = levelling * placement.to_frame;
  std::optional<Box> box;
  ForEachPolygon(*object.source, placement.sample->upright_size(), [&](const Polygon& polygon) {
    for (const Region& region : placement.regions) region.AddBounds(polygon, from_source, box);
  });
  if (!box) return {};
  if (!pixels.empty()) box = Common(*box, Widened(Bounds(Mapped(levelling, pixels)), 1));
  return Oriented(*box, angle);
}

}  // namespace

OrientedBox OrientedBoxOf(const PlacedObject& object) {
  constexpr double kLeastHullArea = 0.05;  // pixels; an outline that encloses less says less than the box
  const Placement& placement = *object.placement;
  const OrientedBox upright = Oriented(object.box, 0);
  const Polygon stored = StoredHull(*object.source, placement);
  if (stored.size() < 3 || Area(stored) < kLeastHullArea) return upright;
  if (ShowsAll(placement, stored)) return LeastAround(ConvexHull(Mapped(placement.to_frame, stored)), 0);
  const Polygon pixels = PixelHull(*object.source, placement);
  if (placement.passage) return pixels.empty() ? upright : LeastAround(pixels, 0.5);
  // A stretch or a shear takes the stored sides out of square, and either may then fit better.
  const double stored_angle = LeastAreaAngle(stored);
  const auto one = AroundPart(object, pixels, stored_angle),
             other = AroundPart(object, pixels, stored_angle + 90);
  if (!one || !other) return upright;
  return one->width * one->height <= other->width * other->height ? *one : *other;
}

}  // namespace tfpicpac
