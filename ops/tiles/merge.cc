#include "ops/tiles/merge.h"

#include <cmath>
#include <tuple>

#include "ops/tiles/grouping.h"

namespace tfpicpac {
namespace {

constexpr double kMaxMaskBytes = 1ull << 32;

template <typename T>
bool IsGiven(const ArrayView<T>& array) {
  return array.shape != Shape{0};
}

void CheckShapes(const TileDetections& detections) {
  const auto& [boxes, scores, labels, places, keypoints, spans, span_counts] = detections;
  if (scores.rank() != 2 || labels.shape != scores.shape || boxes.shape != Joined(scores.shape, {4})) {
    Fail(ErrorKind::kBadArgument,
         "boxes must have the shape (windows, n, 4), and confidence and labels (windows, n), but the shapes "
         "are ",
         Tuple(boxes.shape), ", ", Tuple(scores.shape), " and ", Tuple(labels.shape));
  }
  places.Check("boxes", boxes.shape);
  const Shape& shape = keypoints.shape;
  if (IsGiven(keypoints) &&
      (shape.size() != 4 || Shape{shape[0], shape[1]} != scores.shape || shape[3] < 2)) {
    Fail(ErrorKind::kBadArgument, "keypoints must have the shape (windows, n, keypoints, 2 or 3), but have ",
         Tuple(shape), " where boxes have ", Tuple(boxes.shape));
  }
  if (IsGiven(span_counts) && span_counts.shape != scores.shape) {
    Fail(ErrorKind::kBadArgument, "there must be a mask for each box");
  }
}

// Best first.
std::vector<Sighting> ReadSightings(const TileDetections& detections, const MergeOptions& options) {
  const auto& [boxes, scores, labels, places, keypoints, spans, span_counts] = detections;
  const std::vector<SpanList> masks =
      IsGiven(span_counts) ? SplitSpans(spans, span_counts) : std::vector<SpanList>();
  const double margin = options.margin;
  std::vector<Sighting> sightings;
  for (int64_t tile = 0, at = 0; tile < scores.shape[0]; ++tile) {
    const TileWindow place = places.Window(tile);
    const Box window{1.0 * place.x0, 1.0 * place.y0, 1.0 * place.x1, 1.0 * place.y1};
    const Box sight = Widened(window, margin);
    for (int64_t i = 0; i < scores.shape[1]; ++i, ++at) {
      const Box own = options.format.Read(boxes.data + 4 * at, places.window);
      const Box box = Common(Shifted(own, window.x0, window.y0), window);
      if (labels.data[at] < 0 || std::isnan(scores.data[at]) || !HasArea(own) || !HasArea(box)) continue;
      const Box reach{place.x0 > 0 && box.x0 <= window.x0 + margin ? sight.x0 : box.x0,
                      place.y0 > 0 && box.y0 <= window.y0 + margin ? sight.y0 : box.y0,
                      place.x1 < places.image.width && box.x1 >= window.x1 - margin ? sight.x1 : box.x1,
                      place.y1 < places.image.height && box.y1 >= window.y1 - margin ? sight.y1 : box.y1};
      sightings.push_back({box, scores.data[at], labels.data[at], tile, at, window, sight, reach,
                           !Holds(box, reach), masks.empty() ? SpanList() : masks[at]});
    }
  }
  std::stable_sort(sightings.begin(), sightings.end(),
                   [](const Sighting& a, const Sighting& b) { return a.score > b.score; });
  return sightings;
}

struct Merged {
  Box box;
  float score;
  // What its label, mask and keypoints come from: the best sighting of all of it, or else every piece, best
  // first.
  std::vector<const Sighting*> sources;
};

Merged MergeGroup(const std::vector<Sighting>& sightings, const std::vector<int32_t>& group) {
  Merged merged{sightings[group[0]].box, 0, {}};
  for (const int32_t member : group) {
    merged.box = Enclosing(merged.box, sightings[member].box);
    merged.sources.push_back(&sightings[member]);
  }
  const auto is_whole = [&](const Sighting* one) { return !one->cut && Holds(one->sight, merged.box); };
  const auto whole = std::find_if(merged.sources.begin(), merged.sources.end(), is_whole);
  const Sighting* chosen = whole == merged.sources.end() ? merged.sources[0] : *whole;
  const auto agrees = [&](const Sighting* one) { return one->label == chosen->label; };
  merged.score = (*std::find_if(merged.sources.begin(), merged.sources.end(), agrees))->score;
  return whole == merged.sources.end() ? merged : Merged{chosen->box, merged.score, {chosen}};
}

// Each keypoint comes from a window that it lies in, and of those from the surest. An absent one stays zeros.
Array MergeKeypoints(const std::vector<Merged>& objects, const ArrayView<float>& keypoints) {
  const int64_t count = keypoints.shape[2], numbers = keypoints.shape[3];
  Array result = NewArray(DType::kFloat32, {int64_t(objects.size()), count, numbers});
  float* to = result.values<float>();
  for (const Merged& object : objects) {
    for (int64_t k = 0; k < count; ++k, to += numbers) {
      const auto point = [&](const Sighting* one) {
        return keypoints.data + (one->index * count + k) * numbers;
      };
      const auto is_present = [&](const float* p) {
        return std::any_of(p, p + numbers, [](float v) { return v != 0; });
      };
      const auto rank = [&](const Sighting* one) {
        const float* p = point(one);
        const bool in_window =
            p[0] >= 0 && p[0] <= one->window.width() && p[1] >= 0 && p[1] <= one->window.height();
        return std::tuple(is_present(p), in_window, numbers > 2 ? p[2] : 0);
      };
      const Sighting* best =
          *std::max_element(object.sources.begin(), object.sources.end(),
                            [&](const Sighting* a, const Sighting* b) { return rank(a) < rank(b); });
      std::copy_n(point(best), numbers, to);
      if (is_present(to)) to[0] += best->window.x0, to[1] += best->window.y0;
    }
  }
  return result;
}

Array MergeMasks(const std::vector<Merged>& objects, Size image, Size mask_size) {
  const bool in_boxes = mask_size.width > 0;
  const Size size = in_boxes ? mask_size : image;
  const int64_t count = objects.size(), pixels = int64_t{size.width} * size.height;
  if (double(count) * pixels > kMaxMaskBytes) {
    Fail(ErrorKind::kBadArgument, count, " masks of ", Tuple({size.height, size.width}),
         " are over the limit of 4 GiB; pass mask_size=64 for small ones that span their boxes");
  }
  Array masks = FilledArray(DType::kUint8, {count, size.height, size.width}, uint8_t{0});
  for (int64_t i = 0; i < count; ++i) {
    const Box frame = in_boxes ? objects[i].box : Spanning({0, 0}, image.corners()[2]);
    for (const Sighting* piece : objects[i].sources) {
      PaintSpans(piece->mask, frame, size, masks.values<uint8_t>() + i * pixels);
    }
  }
  return masks;
}

}  // namespace

std::vector<Array> MergeDetections(const TileDetections& detections, const MergeOptions& options) {
  CheckShapes(detections);
  const std::vector<Sighting> sightings = ReadSightings(detections, options);
  std::vector<Merged> objects;
  for (const auto& group : GroupSightings(sightings, options.iou_threshold, !options.across_classes)) {
    objects.push_back(MergeGroup(sightings, group));
  }
  std::stable_sort(objects.begin(), objects.end(),
                   [](const Merged& a, const Merged& b) { return a.score > b.score; });

  const int64_t count = objects.size();
  const Size image = detections.places.image;
  const Array boxes = NewArray(DType::kFloat32, {count, 4}), scores = NewArray(DType::kFloat32, {count});
  const Array labels = NewArray(DType::kInt32, {count}), indices = NewArray(DType::kInt32, {count});
  for (int64_t i = 0; i < count; ++i) {
    options.format.Write(objects[i].box, image, boxes.values<float>() + 4 * i);
    scores.values<float>()[i] = objects[i].score;
    labels.values<int32_t>()[i] = objects[i].sources[0]->label;
    indices.values<int32_t>()[i] = objects[i].sources[0]->index;
  }
  return {boxes,
          scores,
          labels,
          indices,
          IsGiven(detections.keypoints) ? MergeKeypoints(objects, detections.keypoints)
                                        : NewArray(DType::kFloat32, {0}),
          IsGiven(detections.span_counts) ? MergeMasks(objects, image, options.mask_size)
                                          : NewArray(DType::kUint8, {0})};
}

}  // namespace tfpicpac
