#include "ops/tiles/merge.h"

#include <cmath>
#include <tuple>

#include "ops/geometry/boxes.h"
#include "ops/nms/box_index.h"

namespace tfpicpac {
namespace {

struct Sighting {
  Box box;
  float score;
  int32_t label;
  int64_t tile;
  Box sight;  // its window and the margin around that
  Box reach;  // the box, with cut sides moved out to `sight`, so that pieces meet even if windows only touch
  bool cut;
};

// Best first.
std::vector<Sighting> ReadSightings(const TileDetections& detections, const MergeOptions& options) {
  const auto& [boxes, scores, labels, places] = detections;
  const double margin = options.margin;
  std::vector<Sighting> sightings;
  for (int64_t tile = 0, at = 0; tile < scores.shape[0]; ++tile) {
    const TileWindow place = places.Window(tile);
    const Box window{1.0 * place.x0, 1.0 * place.y0, 1.0 * place.x1, 1.0 * place.y1};
    const Box sight{window.x0 - margin, window.y0 - margin, window.x1 + margin, window.y1 + margin};
    for (int64_t i = 0; i < scores.shape[1]; ++i, ++at) {
      const Box own = options.format.Read(boxes.data + 4 * at, places.window);
      const Box box =
          Common({own.x0 + window.x0, own.y0 + window.y0, own.x1 + window.x0, own.y1 + window.y0}, window);
      if (labels.data[at] < 0 || std::isnan(scores.data[at]) || !HasArea(own) || !HasArea(box)) continue;
      const Box reach{place.x0 > 0 && box.x0 <= window.x0 + margin ? sight.x0 : box.x0,
                      place.y0 > 0 && box.y0 <= window.y0 + margin ? sight.y0 : box.y0,
                      place.x1 < places.image.width && box.x1 >= window.x1 - margin ? sight.x1 : box.x1,
                      place.y1 < places.image.height && box.y1 >= window.y1 - margin ? sight.y1 : box.y1};
      sightings.push_back({box, scores.data[at], labels.data[at], tile, sight, reach, !Holds(box, reach)});
    }
  }
  std::stable_sort(sightings.begin(), sightings.end(),
                   [](const Sighting& a, const Sighting& b) { return a.score > b.score; });
  return sightings;
}

using Link = std::tuple<double, int32_t, int32_t>;  // minus the IoU, and two sightings

// Most alike first.
std::vector<Link> FindLinks(const std::vector<Sighting>& sightings, double threshold) {
  std::vector<Link> links;
  BoxIndex index(0, true);
  for (int32_t i = 0; i < int32_t(sightings.size()); ++i) {
    const Sighting& one = sightings[i];
    const Hull hull{std::nextafterf(one.reach.x0, -INFINITY), std::nextafterf(one.reach.y0, -INFINITY),
                    std::nextafterf(one.reach.x1, INFINITY), std::nextafterf(one.reach.y1, INFINITY), 0};
    index.Any(hull, one.label, 0, [&](int32_t j) {
      const Sighting& other = sightings[j];
      const Box a = Common(one.reach, other.sight), b = Common(other.reach, one.sight);
      if (one.tile == other.tile || !HasArea(a) || !HasArea(b)) return false;
      // The tip of a round object is narrower than the same slice of its box, so it need only lie inside
      // that.
      const double iou = Iou(a, b), shared = Intersection(a, b);
      const bool inside =
          (one.cut && shared > threshold * Area(a)) || (other.cut && shared > threshold * Area(b));
      if (iou > threshold || inside) links.emplace_back(-iou, j, i);
      return false;
    });
    index.Add(hull, one.label, i);
  }
  std::sort(links.begin(), links.end());
  return links;
}

// The sightings of each object, best first.
std::vector<std::vector<int32_t>> Group(const std::vector<Sighting>& sightings,
                                        const std::vector<Link>& links) {
  std::vector<std::vector<int32_t>> groups;
  std::vector<int32_t> group_of;
  for (int32_t i = 0; i < int32_t(sightings.size()); ++i) groups.push_back({i}), group_of.push_back(i);
  const auto same_tile = [&](int32_t a, int32_t b) { return sightings[a].tile == sightings[b].tile; };
  for (const auto& [likeness, a, b] : links) {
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

Box ObjectBox(const std::vector<Sighting>& sightings, const std::vector<int32_t>& group) {
  Box all = sightings[group[0]].box;
  for (const int32_t member : group) all = Enclosing(all, sightings[member].box);
  for (const int32_t member : group) {
    if (!sightings[member].cut && Holds(sightings[member].sight, all)) return sightings[member].box;
  }
  return all;
}

}  // namespace

std::vector<Array> MergeDetections(const TileDetections& detections, const MergeOptions& options) {
  const auto& [boxes, scores, labels, places] = detections;
  if (scores.rank() != 2 || labels.shape != scores.shape || boxes.shape != Joined(scores.shape, {4})) {
    Fail(ErrorKind::kBadArgument,
         "boxes must have the shape (windows, n, 4), and confidence and labels (windows, n), but the shapes "
         "are ",
         Tuple(boxes.shape), ", ", Tuple(scores.shape), " and ", Tuple(labels.shape));
  }
  places.Check("boxes", boxes.shape);
  const std::vector<Sighting> sightings = ReadSightings(detections, options);
  const auto groups = Group(sightings, FindLinks(sightings, options.iou_threshold));
  const int64_t count = groups.size();
  std::vector<Array> results{FilledArray(DType::kFloat32, {count, 4}, 0.f),
                             FilledArray(DType::kFloat32, {count}, 0.f),
                             FilledArray(DType::kInt32, {count}, 0)};
  for (int64_t i = 0; i < count; ++i) {
    options.format.Write(ObjectBox(sightings, groups[i]), places.image, results[0].values<float>() + 4 * i);
    results[1].values<float>()[i] = sightings[groups[i][0]].score;
    results[2].values<int32_t>()[i] = sightings[groups[i][0]].label;
  }
  return results;
}

}  // namespace tfpicpac
