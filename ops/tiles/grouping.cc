#include "ops/tiles/grouping.h"

#include <cmath>
#include <tuple>

#include "ops/nms/box_index.h"

namespace tfpicpac {
namespace {

// Whether an edge of its window has cut `one`, and `other` goes on across that edge.
bool GoesOnAs(const Sighting& one, const Sighting& other) {
  const Box &window = one.window, &box = other.box;
  const auto crosses = [](double low, double high, double edge) { return low < edge && edge < high; };
  return (one.reach.x0 < window.x0 && crosses(box.x0, box.x1, window.x0)) ||
         (one.reach.x1 > window.x1 && crosses(box.x0, box.x1, window.x1)) ||
         (one.reach.y0 < window.y0 && crosses(box.y0, box.y1, window.y0)) ||
         (one.reach.y1 > window.y1 && crosses(box.y0, box.y1, window.y1));
}

// 1 if the smaller box's centre lies on a diagonal of the larger, as with the pieces of a slanted bar, and
// less the further it is off.
double Alignment(const Box& a, const Box& b) {
  const Box& larger = Area(a) < Area(b) ? b : a;
  const double across = std::abs(a.x0 + a.x1 - b.x0 - b.x1) / 2 / larger.width();
  const double down = std::abs(a.y0 + a.y1 - b.y0 - b.y1) / 2 / larger.height();
  return std::max(1 - 1.5 * std::abs(across - down), 0.0);
}

// Above 0 if the two may be one object, and the higher the likelier.
double Likeness(const Sighting& one, const Sighting& other, double threshold) {
  const Box a = Common(one.reach, other.sight), b = Common(other.reach, one.sight);
  if (one.tile == other.tile || !HasArea(a) || !HasArea(b)) return 0;
  const double iou = Iou(a, b), shared = Intersection(a, b);
  if (one.label != other.label) return iou > threshold ? iou : 0;
  // The tip of a round object is narrower than the same slice of its box, so it need only lie inside that.
  const bool inside =
      (one.cut && shared > threshold * Area(a)) || (other.cut && shared > threshold * Area(b));
  // What runs right through the overlap may lie anywhere in each of its two boxes, which need only meet.
  const bool through = shared > 0 && GoesOnAs(one, other) && GoesOnAs(other, one);
  if (!(iou > threshold || inside || through)) return 0;
  // A slanted bar's piece may well have a higher IoU with a piece of its neighbour.
  const bool may_slant = one.cut && other.cut && iou < 0.8;
  const double of_boxes = may_slant ? (iou + Alignment(one.box, other.box)) / 2 : iou;
  // Masks are the best evidence. Next, windows that overlap widely say more than those that share a corner.
  const double overlap = Intersection(one.window, other.window) / Area(one.window);
  return 16 * MaskIou(one.mask, other.mask, Common(one.window, other.window)) + 4 * overlap + of_boxes;
}

using Link = std::tuple<bool, double, int32_t, int32_t>;  // labels differ, minus the likeness, two sightings

// Those within a class first, and most alike first.
std::vector<Link> FindLinks(const std::vector<Sighting>& sightings, double threshold, bool per_class) {
  std::vector<Link> links;
  BoxIndex index(0, true);
  for (int32_t i = 0; i < int32_t(sightings.size()); ++i) {
    const Sighting& one = sightings[i];
    const Hull hull{std::nextafterf(one.reach.x0, -INFINITY), std::nextafterf(one.reach.y0, -INFINITY),
                    std::nextafterf(one.reach.x1, INFINITY), std::nextafterf(one.reach.y1, INFINITY), 0};
    const int32_t label = per_class ? one.label : 0;
    index.Any(hull, label, 0, [&](int32_t j) {
      const double likeness = Likeness(one, sightings[j], threshold);
      if (likeness > 0) links.emplace_back(one.label != sightings[j].label, -likeness, j, i);
      return false;
    });
    index.Add(hull, label, i);
  }
  std::sort(links.begin(), links.end());
  return links;
}

}  // namespace

std::vector<std::vector<int32_t>> GroupSightings(const std::vector<Sighting>& sightings, double iou_threshold,
                                                 bool per_class) {
  std::vector<std::vector<int32_t>> groups;
  std::vector<int32_t> group_of;
  for (int32_t i = 0; i < int32_t(sightings.size()); ++i) groups.push_back({i}), group_of.push_back(i);
  const auto same_tile = [&](int32_t a, int32_t b) { return sightings[a].tile == sightings[b].tile; };
  for (const auto& [labels_differ, likeness, a, b] : FindLinks(sightings, iou_threshold, per_class)) {
    const int32_t first = std::min(group_of[a], group_of[b]), second = std::max(group_of[a], group_of[b]);
    std::vector<int32_t>&kept = groups[first], &joined = groups[second];
    if (std::find_first_of(kept.begin(), kept.end(), joined.begin(), joined.end(), same_tile) != kept.end())
      continue;
    for (const int32_t member : joined) group_of[member] = first, kept.push_back(member);
    joined.clear();
  }
  for (auto& group : groups) std::sort(group.begin(), group.end());
  groups.erase(std::remove(groups.begin(), groups.end(), std::vector<int32_t>()), groups.end());
  return groups;
}

}  // namespace tfpicpac
