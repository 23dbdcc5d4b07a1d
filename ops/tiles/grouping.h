// Decides which windows' detections are of one object.
//
// Two windows' boxes are compared only where both windows see them, so a piece cut off by an edge still
// matches the whole object. Pairs join from the most alike down, and never so that one window's boxes would
// merge.
#pragma once

#include <vector>

#include "ops/tiles/sighting.h"

namespace tfpicpac {

// Returns the sightings of each object, by their places in the list and in that order. Without `per_class`,
// an object's sightings may differ in their labels.
std::vector<std::vector<int32_t>> GroupSightings(const std::vector<Sighting>& sightings, double iou_threshold,
                                                 bool per_class);

}  // namespace tfpicpac
