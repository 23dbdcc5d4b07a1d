// What a plan's output shows, and where. Every kind of label is moved by this one account, so all agree.
#pragma once

#include <memory>
#include <unordered_set>
#include <vector>

#include "ops/sample/sample.h"
#include "ops/transforms/plan.h"
#include "ops/transforms/window.h"

namespace tfpicpac {

// The window that shows one image.
struct Placement : Window {
  const Sample* sample;
  Matrix to_source;  // from the frame to the upright image, in which labels are stored
  Matrix to_frame;   // and back
  double opacity;    // below 1 where images are blended
  Window padded;     // the same window, with the image's own padding

  std::vector<Region> regions;               // the pieces, in the upright image
  const std::vector<const Object*>* pasted;  // if it was cut out, the only objects that came along

  bool mirrored() const;
  bool Brings(const Object& object) const;
  // Where the output shows a point of the upright image, if it does.
  std::optional<Point> Move(Point point) const;
};

// The window that a step's border fills by repeating or reflecting its input.
struct Margin : Window {
  const Plan* plan;
  size_t action;  // the step's
  Matrix to_input;
  Border border;
  double opacity;
};

// The rest of the output is some step's fill. It points into the plan, and must not outlive it.
struct Layout {
  Size size;
  std::vector<Placement> placements;  // the plan's own image first, then its partners; pieces may be none
  std::vector<Margin> margins;
  std::vector<std::unique_ptr<const Passage>> passages;
  std::unordered_set<const Object*> dropped;  // see Plan::dropped
};

Layout Trace(const Plan& plan);

// Of the image that action `end` starts from.
Layout Trace(const Plan& plan, size_t end);

// Each placement's share of the output, with its own padding. They add up to 1.
std::vector<double> Shares(const Layout& layout);

}  // namespace tfpicpac
