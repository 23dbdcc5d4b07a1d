// Joins the detections of overlapping windows into those of their image.
//
// Two windows' boxes are compared only where both windows see them, so a piece cut off by an edge still
// matches the whole object. Pairs join from the most alike down, and never so that one window's boxes would
// merge.
#pragma once

#include "ops/geometry/box_format.h"
#include "ops/tiles/grid.h"

namespace tfpicpac {

struct TileDetections {
  ArrayView<float> boxes;     // [windows, n, 4], each in its own window
  ArrayView<float> scores;    // [windows, n]
  ArrayView<int32_t> labels;  // [windows, n]; a negative one marks padding
  TilePlaces places;
};

struct MergeOptions {
  explicit MergeOptions(const Spec& spec)
      : format(spec["box_format"]),
        iou_threshold(spec["iou_threshold"].Number()),
        margin(spec["margin"].Number()) {}

  BoxFormat format;
  double iou_threshold;
  double margin;  // a box this near to its window's edge may have been cut by it
};

// Boxes [k, 4] in the image, scores [k] and labels [k], best first. An object has its best score, and the box
// of the best window that holds all of it, or else the box around its pieces.
std::vector<Array> MergeDetections(const TileDetections& detections, const MergeOptions& options);

}  // namespace tfpicpac
