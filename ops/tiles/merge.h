// Joins the detections of overlapping windows into those of their image.
#pragma once

#include "ops/geometry/box_format.h"
#include "ops/tiles/grid.h"

namespace tfpicpac {

struct TileDetections {
  ArrayView<float> boxes;     // [windows, n, 4], each in its own window
  ArrayView<float> scores;    // [windows, n]
  ArrayView<int32_t> labels;  // [windows, n]; a negative one marks padding
  TilePlaces places;
  // These have the shape (0,) if the detector gives none.
  ArrayView<float> keypoints{nullptr, {0}};  // [windows, n, count, 2 or more]: x, y and perhaps a confidence
  ArrayView<int32_t> spans{nullptr, {0}}, span_counts{nullptr, {0}};  // from FindMaskSpans
};

struct MergeOptions {
  explicit MergeOptions(const Spec& spec)
      : format(spec["box_format"]),
        iou_threshold(spec["iou_threshold"].Number()),
        margin(spec["margin"].Number()),
        across_classes(spec["across_classes"].Flag()) {
    if (const Spec& size = spec["mask_size"]; !size.null()) {
      mask_size = {int(size[1].Integer(1, 1 << 20)), int(size[0].Integer(1, 1 << 20))};
    }
  }

  BoxFormat format;
  double iou_threshold;
  double margin;  // a box this near to its window's edge may have been cut by it
  bool across_classes;
  Size mask_size;  // of masks that span their boxes. Without it, they span the image
};

// Returns for k objects, best first:
// - boxes [k, 4] in the image: that of the best window that holds all of the object, or else the box around
//   its pieces;
// - scores [k] and labels [k];
// - [k]: the detection, counted through all windows, that stands for the object;
// - keypoints [k, count, 2 or more] and uint8 masks [k, height, width], or arrays of the shape (0,).
std::vector<Array> MergeDetections(const TileDetections& detections, const MergeOptions& options);

}  // namespace tfpicpac
