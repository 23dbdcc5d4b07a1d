// Images that are pasted together and then moved, planned so that each is resampled once, where it shows.
#pragma once

#include <optional>
#include <vector>

#include "ops/geometry/fold.h"
#include "ops/transforms/plan.h"

namespace tfpicpac {

// One image of a collage.
struct Cutting {
  const Sample* sample;
  std::vector<Action> actions;  // from its stored pixels to those of `place`
  Rect place;                   // in the collage
  Polygon shown;                // the part of its place that is its own; none for all
  double opacity;
};

struct Collage {
  Size size;
  std::vector<Cutting> cuttings;  // the sample's own first, then the partners that show, from the bottom up
  std::vector<Outline> outlines;  // of the moves, to be filled once all are laid
  size_t end;                     // the first action that is still to be done
};

inline bool IsPaste(const Action& action) { return std::holds_alternative<Paste>(action); }

// Takes the last run of pastes and, with `fuse`, the warps that follow it. Gives nothing if there is no
// paste.
std::optional<Collage> PlanCollage(const Sample& sample, const std::vector<Action>& actions, bool fuse);

}  // namespace tfpicpac
