#include "ops/transforms/objects.h"

#include <algorithm>
#include <cmath>

#include "ops/geometry/boxes.h"

namespace tfpicpac {
namespace {

// To a thousandth of a pixel, which undoes the storing as fractions.
double Tidy(double coordinate) { return std::round(coordinate * 1000) / 1000 + 0.0; }

// A composed matrix may be a few ulps from a right angle.
bool KeepsBoxes(const Matrix& matrix) {
  const auto& m = matrix.m;
  const double along = std::abs(m[0][0]) + std::abs(m[1][1]), across = std::abs(m[0][1]) + std::abs(m[1][0]);
  return matrix.IsAffine() && std::min(along, across) <= 1e-12 * std::max(along, across);
}

// Whether it is a point, or a skeleton whose box says no more than its keypoints do.
bool IsOnlyKeypoints(const Object& object) {
  if (object.keypoints.empty()) return false;
  if (object.has_outline()) return object.kind == ShapeKind::kPoint;
  std::optional<Box> spanned;
  for (const Keypoint& point : object.keypoints) {
    if (point.visibility) Grow(spanned, {point.x, point.y});
  }
  return !HasArea(object.box) || (spanned && Holds(Widened(*spanned, 1.001), object.box));
}

// Around the keypoints in view, if the object is no more than its keypoints.
std::optional<Box> SeeSkeleton(const Object& object, const Placement& placement) {
  if (!IsOnlyKeypoints(object)) return {};
  std::optional<Box> box;
  for (const Keypoint& point : object.keypoints) {
    if (!point.visibility) continue;
    if (const std::optional<Point> moved = placement.Move({point.x, point.y})) Grow(box, *moved);
  }
  return box;
}

std::optional<Box> BoundsInView(const Object& object, const Placement& placement) {
  std::optional<Box> box;
  ForEachPolygon(object, placement.sample->upright_size(), [&](const Polygon& polygon) {
    for (const Region& region : placement.regions) region.AddBounds(polygon, placement.to_frame, box);
  });
  return box;
}

// Whether the output shows all that the image does of the object.
bool IsWhole(const Object& object, const Placement& placement) {
  if (placement.regions.size() != 1) return Visibility(object, placement) > 1 - 1e-6;
  const Size image = placement.sample->upright_size();
  const Region whole_image(image);
  bool whole = true;
  ForEachPolygon(object, image, [&](const Polygon& polygon) {
    if (!whole) return;
    for (const Point vertex : whole_image.Cut(polygon)) whole &= placement.regions[0].Holds(vertex);
  });
  return whole;
}

// An outline that encloses nothing says less than the box.
bool HasEmptyOutline(const Object& object, Size image) {
  constexpr double kLeastArea = 0.05;  // pixels; the rounding of a straight line's vertices gives less
  if (object.runs) {
    const std::vector<uint32_t>& counts = object.runs->counts;
    return counts[0] == int64_t{object.runs->size.width} * object.runs->size.height;
  }
  const auto encloses = [](const Polygon& ring) { return Area(ring) > kLeastArea; };
  return object.has_outline() && std::none_of(object.rings.begin(), object.rings.end(), encloses) &&
         CoveredArea(object, image) <= kLeastArea;
}

// Draws in each side that lies over a pixel beyond what is covered. Only a sliver or a line reaches that far.
Box Trimmed(const Box& box, const Box& pixels) {
  const auto side = [](double exact, double covered) {
    return std::abs(exact - covered) > 1 ? covered : exact;
  };
  return {side(box.x0, pixels.x0), side(box.y0, pixels.y0), side(box.x1, pixels.x1), side(box.y1, pixels.y1)};
}

Object BoxAlone(const Object& object) {
  Object boxed;
  boxed.box = object.box;
  return boxed;
}

// For a plain placement.
std::optional<Box> See(const Object& object, const Placement& placement) {
  if (!object.has_outline() && !HasArea(object.box)) return {};
  const bool upright = KeepsBoxes(placement.to_frame);
  for (const Region& region : placement.regions) {
    if (upright && region.Holds(object.box)) return Bounds(Mapped(placement.to_frame, object.box.corners()));
  }
  if (HasEmptyOutline(object, placement.sample->upright_size())) return See(BoxAlone(object), placement);
  const std::optional<Box> box = BoundsInView(object, placement);
  // What one region leaves of a box is convex, so it has no stray parts.
  const bool one_region = placement.regions.size() == 1;
  if (!box || (one_region && !object.has_outline())) return box;
  if (IsWhole(object, placement)) {
    return upright ? BoundsInView(BoxAlone(object), placement).value_or(*box) : box;
  }
  if (one_region && object.runs) return box;  // it is made of pixels already
  const std::optional<Box> pixels = PixelBounds(object, placement);
  return pixels ? std::optional(Trimmed(*box, *pixels)) : std::nullopt;
}

// The placement as if its frame were the output, and nothing veiled it.
Placement Bare(Placement placement) {
  placement.veils.clear();
  placement.passage = nullptr;
  return placement;
}

// Around the outline as distortions have bent it, if all of it is in view.
std::optional<Box> BentBounds(const Object& object, const Placement& placement) {
  constexpr double kSpacing = 2;  // pixels of the frame, between the points that are followed
  const Size image = placement.sample->upright_size();
  const Region whole_image(image);
  std::optional<Box> box;
  bool in_view = true;
  ForEachPolygon(object, image, [&](const Polygon& polygon) {
    const Polygon ring = Mapped(placement.to_frame, whole_image.Cut(polygon));
    for (size_t i = 0; i < ring.size() && in_view; ++i) {
      const Point from = ring[i], to = ring[(i + 1) % ring.size()];
      const double count = std::ceil(std::hypot(to.x - from.x, to.y - from.y) / kSpacing);
      for (int k = 0; k < count && in_view; ++k) {
        const std::optional<Point> moved = Carry(placement, Between(from, to, k / count));
        in_view = moved.has_value();
        if (moved) Grow(box, *moved);
      }
    }
  });
  return in_view ? box : std::nullopt;
}

// For a placement that is veiled or distorted.
std::optional<Box> SeeThrough(const Object& object, const Placement& placement, const Placement& bare) {
  const std::optional<Box> box = See(object, bare);
  if (!box) return {};
  if (HasEmptyOutline(object, placement.sample->upright_size())) {
    return SeeThrough(BoxAlone(object), placement, bare);
  }
  if (placement.passage) {
    const auto bent = !object.runs && IsWhole(object, bare) ? BentBounds(object, placement) : std::nullopt;
    return bent ? bent : PixelBounds(object, placement);
  }
  const std::optional<Box> all = PixelBounds(object, bare);
  if (!all) return Carry(placement, Point{box->x0, box->y0}) ? box : std::nullopt;
  const std::optional<Box> left = PixelBounds(object, placement);
  return left && Holds(*left, *all) ? box : left;
}

Box Clipped(const Box& box, Size size) {
  const auto within = [](double coordinate, int side) {
    return std::clamp<double>(Tidy(coordinate), 0, side);
  };
  return {within(box.x0, size.width), within(box.y0, size.height), within(box.x1, size.width),
          within(box.y1, size.height)};
}

}  // namespace

std::vector<PlacedObject> Place(const Layout& layout) {
  std::vector<PlacedObject> placed;
  for (const Placement& placement : layout.placements) {
    const std::optional<Placement> bare = placement.plain() ? std::nullopt : std::optional(Bare(placement));
    for (const Object& object : placement.sample->objects()) {
      if (object.label < 0 || !placement.Brings(object) || layout.dropped.count(&object)) continue;
      std::optional<Box> box = bare ? SeeThrough(object, placement, *bare) : See(object, placement);
      if (!box || !HasArea(Clipped(*box, layout.size))) box = SeeSkeleton(object, placement);
      if (box) placed.push_back({&object, &placement, 0, Clipped(*box, layout.size), {}});
    }
  }
  return placed;
}

ObjectRules::ObjectRules(const Spec& all) : classes_(all) {
  const Spec& rules = all["objects"];
  if (rules.null()) return;
  min_visibility_ = rules["min_visibility"].Number();
  min_size_ = rules["min_size"].Number();
  ignore_crowds_ = rules["ignore_crowds"].Flag();
  ignore_difficult_ = rules["ignore_difficult"].Flag();
  needs_pixels_ = rules["needs_pixels"].Flag();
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
    const std::optional<Point> to = from.visibility ? placement.Move({from.x, from.y}) : std::nullopt;
    if (to) moved[k] = {Tidy(to->x), Tidy(to->y), from.visibility};
  }
  return moved;
}

bool ObjectRules::Keeps(const PlacedObject& object) const {
  const Object& source = *object.source;
  const Placement& placement = *object.placement;
  if (Ignores(source)) return false;
  if (min_visibility_ > 0) {
    const bool by_box = HasEmptyOutline(source, placement.sample->upright_size());
    const double visibility =
        by_box ? Visibility(BoxAlone(source), placement) : Visibility(source, placement);
    if (visibility < min_visibility_ - 1e-6) return false;
  }
  const bool skeleton = SeeSkeleton(source, placement).has_value();
  if (!skeleton && std::min(object.box.width(), object.box.height()) < min_size_ - 1e-9) return false;
  if (skeleton && !source.has_outline()) return true;
  return !needs_pixels_ || CoversAPixel(source, placement);
}

std::vector<PlacedObject> ObjectRules::Select(const Layout& layout) const {
  const auto refuse_mirror_images = [](Border border) {
    if (border == Border::kConstant || border == Border::kEdge) return;
    Fail(ErrorKind::kBadArgument, "a reflecting border shows mirror images of objects, which would go ",
         "unlabelled; use border=\"constant\" or \"edge\"");
  };
  for (const Margin& margin : layout.margins) refuse_mirror_images(margin.border);
  for (const auto& passage : layout.passages) refuse_mirror_images(passage->distortion->sampling->border);
  std::vector<PlacedObject> kept;
  for (PlacedObject& object : Place(layout)) {
    if (!Keeps(object)) continue;
    object.label = Class(*object.source, *object.placement->sample);
    object.keypoints = MoveKeypoints(*object.source, *object.placement);
    kept.push_back(std::move(object));
  }
  return kept;
}

}  // namespace tfpicpac
