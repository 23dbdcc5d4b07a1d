#include "ops/transforms/objects.h"

#include <algorithm>
#include <cmath>

namespace tfpicpac {
namespace {

// To a thousandth of a pixel, which undoes the storing as fractions.
double Tidy(double coordinate) { return std::round(coordinate * 1000) / 1000 + 0.0; }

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

// Calls `use` with polygons whose union is the object.
template <typename Use>
void ForEachPolygon(const Object& object, Size image, Use use) {
  if (object.runs) return ForEachRectangle(*object.runs, image, use);
  if (object.rings.empty()) return use(object.box.corners());
  for (const Polygon& ring : object.rings) use(ring);
}

// A composed matrix may be a few ulps from a right angle.
bool KeepsBoxes(const Matrix& matrix) {
  const auto& m = matrix.m;
  const double along = std::abs(m[0][0]) + std::abs(m[1][1]), across = std::abs(m[0][1]) + std::abs(m[1][0]);
  return matrix.IsAffine() && std::min(along, across) <= 1e-12 * std::max(along, across);
}

bool InView(Point point, const Placement& placement) {
  const auto holds = [&](const Region& region) { return region.Holds(point); };
  return std::any_of(placement.regions.begin(), placement.regions.end(), holds);
}

bool IsOnlyKeypoints(const Object& object) {
  return !object.keypoints.empty() && !object.has_outline() &&
         !(object.box.width() > 0 && object.box.height() > 0);
}

struct Seen {
  std::optional<Box> box;
  double visibility = 1;
};

Seen SeeKeypoints(const Object& object, const Placement& placement) {
  Seen seen;
  for (const Keypoint& point : object.keypoints) {
    if (point.visibility && InView({point.x, point.y}, placement)) {
      Grow(seen.box, placement.to_output({point.x, point.y}));
    }
  }
  return seen;
}

Seen See(const Object& object, const Placement& placement, const Region& whole_image) {
  if (IsOnlyKeypoints(object)) return SeeKeypoints(object, placement);
  const bool upright = KeepsBoxes(placement.to_output);
  const auto stored_box = [&] {
    std::optional<Box> box;
    for (const Region& region : placement.regions)
      region.AddBounds(object.box.corners(), placement.to_output, box);
    return box;
  };
  for (const Region& region : placement.regions) {
    if (upright && region.Holds(object.box))
      return {Bounds(Mapped(placement.to_output, object.box.corners()))};
  }
  Seen seen;
  double area = 0, area_in_view = 0;
  ForEachPolygon(object, placement.sample->upright_size(), [&](const Polygon& polygon) {
    area += Area(whole_image.Cut(polygon));
    for (const Region& region : placement.regions) {
      area_in_view += Area(region.Cut(polygon));
      region.AddBounds(polygon, placement.to_output, seen.box);
    }
  });
  if (!(area > 0)) {  // an outline that encloses nothing says less than the box
    Object boxed;
    boxed.box = object.box;
    return object.has_outline() ? See(boxed, placement, whole_image) : Seen{};
  }
  seen.visibility = std::min(area_in_view / area, 1.0);
  if (upright && seen.visibility > 1 - 1e-9) {
    if (const std::optional<Box> stored = stored_box()) seen.box = stored;
  }
  return seen;
}

}  // namespace

std::vector<PlacedObject> Place(const Layout& layout) {
  std::vector<PlacedObject> placed;
  const auto within = [](double coordinate, int side) {
    return std::clamp<double>(Tidy(coordinate), 0, side);
  };
  const auto [width, height] = layout.size;
  for (const Placement& placement : layout.placements) {
    const auto corners = placement.sample->upright_size().corners();
    const Region whole_image(Polygon(corners.begin(), corners.end()));
    for (const Object& object : placement.sample->objects()) {
      const auto [seen, visibility] = See(object, placement, whole_image);
      if (!seen || object.label < 0) continue;
      const Box box{within(seen->x0, width), within(seen->y0, height), within(seen->x1, width),
                    within(seen->y1, height)};
      if ((box.width() > 0 && box.height() > 0) || IsOnlyKeypoints(object)) {
        placed.push_back({&object, &placement, 0, box, visibility, {}});
      }
    }
  }
  return placed;
}

void Rasterise(const Object& object, const Placement& placement, Size output, const SpanUser& use) {
  ForEachPolygon(object, placement.sample->upright_size(), [&](const Polygon& polygon) {
    for (const Region& region : placement.regions) {
      Rasterise(Mapped(placement.to_output, region.Cut(polygon)), output, use);
    }
  });
}

ObjectRules::ObjectRules(const Spec& all) : classes_(all) {
  const Spec& rules = all["objects"];
  if (rules.null()) return;
  min_visibility_ = rules["min_visibility"].Number();
  min_size_ = rules["min_size"].Number();
  ignore_crowds_ = rules["ignore_crowds"].Flag();
  ignore_difficult_ = rules["ignore_difficult"].Flag();
  flip_ = rules["keypoint_flip"].Integers(0, rules["keypoint_flip"].Items().size() - 1);
}

bool ObjectRules::Ignores(const Object& object) const {
  return (object.crowd && ignore_crowds_) || (object.difficult && ignore_difficult_);
}

int32_t ObjectRules::Class(const Object& object, const Sample& sample) const {
  if (object.label == -1) return -1;
  return sample.WithErrorContext([&] {
    if (object.label != std::floor(object.label) || object.label < 0) {
      Fail(ErrorKind::kBadData, "a shape has the label ", object.label + 1, ", which is no class number");
    }
    return classes_.Map(sample.file, object.label);
  });
}

std::vector<Keypoint> ObjectRules::MoveKeypoints(const Object& object, const Placement& placement) const {
  std::vector<Keypoint> moved(object.keypoints.size());
  const bool swap = placement.mirrored() && !flip_.empty() && !moved.empty();
  if (swap && moved.size() != flip_.size()) {
    placement.sample->WithErrorContext([&] {
      Fail(ErrorKind::kBadData, "an object has ", moved.size(), " keypoints, but ", flip_.size(),
           " are named");
    });
  }
  for (size_t k = 0; k < moved.size(); ++k) {
    const Keypoint& from = object.keypoints[swap ? flip_[k] : k];
    if (!from.visibility || !InView({from.x, from.y}, placement)) continue;
    const Point to = placement.to_output({from.x, from.y});
    moved[k] = {Tidy(to.x), Tidy(to.y), from.visibility};
  }
  return moved;
}

std::vector<PlacedObject> ObjectRules::Select(const Layout& layout) const {
  for (const Margin& margin : layout.margins) {
    if (margin.border == Border::kEdge) continue;
    Fail(ErrorKind::kBadArgument, "a reflecting border shows mirror images of objects, which would go ",
         "unlabelled; use border=\"constant\" or \"edge\"");
  }
  std::vector<PlacedObject> kept;
  for (PlacedObject& object : Place(layout)) {
    const bool small = std::min(object.box.width(), object.box.height()) < min_size_ - 1e-9;
    if (Ignores(*object.source) || object.visibility < min_visibility_ - 1e-6) continue;
    if (small && !IsOnlyKeypoints(*object.source)) continue;
    object.label = Class(*object.source, *object.placement->sample);
    object.keypoints = MoveKeypoints(*object.source, *object.placement);
    kept.push_back(std::move(object));
  }
  return kept;
}

}  // namespace tfpicpac
