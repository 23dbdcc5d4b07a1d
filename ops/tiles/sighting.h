// One window's view of an object.
#pragma once

#include <cstdint>

#include "ops/geometry/boxes.h"
#include "ops/tiles/masks.h"

namespace tfpicpac {

// Coordinates are pixels of the image.
struct Sighting {
  Box box;
  float score;
  int32_t label;
  int64_t tile;
  int64_t index;  // among all windows' detections
  Box window;
  Box sight;  // the window and the margin around it
  Box reach;  // the box, with cut sides moved out to `sight`, so that pieces meet even if windows only touch
  bool cut;
  SpanList mask;
};

}  // namespace tfpicpac
