// What a plan's output shows, and where. Every kind of label is moved by this one account, so all agree.
#pragma once

#include <vector>

#include "ops/geometry/region.h"
#include "ops/sample/sample.h"
#include "ops/transforms/plan.h"

namespace tfpicpac {

// The part of the output that shows one image.
struct Placement {
  const Sample* sample;
  Pieces pieces;     // in the output: what no step has cropped away or pasted over
  Matrix to_source;  // from the output to the upright image, in which labels are stored
  Matrix to_output;  // and back
  double opacity;    // below 1 where images are blended
  double share;      // of the output that is this image's, with its own padding. The shares add up to 1

  std::vector<Region> regions;  // the pieces, in the upright image

  bool mirrored() const { return to_output.Determinant() < 0; }
};

// A part of the output that a step's border fills by repeating or reflecting its input.
struct Margin {
  const Plan* plan;
  size_t action;  // the step's
  Pieces pieces;
  Matrix to_input;
  Border border;
  double opacity;
};

// The rest of the output is some step's fill. It points into the plan, and must not outlive it.
struct Layout {
  Size size;
  std::vector<Placement> placements;  // the plan's own image first, then its partners; pieces may be none
  std::vector<Margin> margins;
};

Layout Trace(const Plan& plan);

// Of the image that action `end` starts from.
Layout Trace(const Plan& plan, size_t end);

}  // namespace tfpicpac
