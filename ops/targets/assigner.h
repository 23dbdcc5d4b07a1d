// Matches anchors with an image's boxes by IoU.
//
// Anchors are kept in runs of neighbours. Each run has a cheap upper bound on its IoU with a box, and only
// runs that could pass a threshold or hold the box's best anchor are looked into.
#pragma once

#include <cstdint>
#include <vector>

#include "ops/targets/anchors.h"

namespace tfpicpac {

constexpr int32_t kBackground = -1, kIgnored = -2;

// What a box that overlaps some anchor gets, however low the IoU.
enum class Force {
  kNone,
  kTies,  // All its best anchors turn positive, but each for the box that it overlaps most. RetinaNet's rule.
  kBest,  // Its best anchor that no earlier box has taken this way.
};

struct MatchRules {
  double negative_iou = 0.4;  // below this, an anchor is background
  double positive_iou = 0.5;  // from this on it is positive, and between the two it is ignored
  Force force = Force::kTies;
  double crowd_overlap = 0.5;  // background with this share of its area in a crowd is ignored
};

// Calls visit(i) for each anchor that has a box. Few do, so the rest are passed over many at a time.
template <typename Visit>
void ForEachMatch(const int32_t* matches, size_t count, Visit visit) {
  constexpr size_t kStep = 32;
  for (size_t first = 0; first < count; first += kStep) {
    const size_t end = std::min(first + kStep, count);
    if (end - first == kStep) {
      int32_t signs = -1;
      for (size_t i = 0; i < kStep; ++i) signs &= matches[first + i];
      if (signs < 0) continue;
    }
    for (size_t i = first; i < end; ++i) {
      if (matches[i] >= 0) visit(i);
    }
  }
}

class Assigner {
 public:
  // Throws unless every anchor has an area.
  Assigner(std::vector<Box> anchors, MatchRules rules);

  const std::vector<Box>& anchors() const { return anchors_; }

  // Writes for each anchor its box's index (the lowest on ties), kBackground or kIgnored. Boxes without an
  // area match nothing. Any number of threads may call this.
  void Match(const std::vector<Box>& boxes, const std::vector<Box>& crowds, int32_t* matches) const;

  // Writes four numbers for each anchor: its box's offsets divided by `units`, or zeros if it has no box.
  void WriteOffsets(const std::vector<Box>& boxes, const int32_t* matches, const Offsets& units,
                    float* offsets) const;

 private:
  static constexpr size_t kRun = 32;

  // Boxes by coordinate, for loops that vectorise.
  struct Columns {
    std::vector<double> x0, y0, x1, y1;
    void Add(const Box& box);
    Box operator[](size_t i) const { return {x0[i], y0[i], x1[i], y1[i]}; }
  };

  void BoundRuns(const Box& box, double* bounds) const;
  void ScoreRun(size_t run, const Box& box, double* ious) const;
  void MatchToBestBoxes(std::vector<int32_t> anchors, const std::vector<Box>& boxes, int32_t* matches) const;
  void IgnoreCrowd(const Box& crowd, int32_t* matches) const;

  std::vector<Box> anchors_;
  MatchRules rules_;
  Columns columns_;  // the anchors, padded to whole runs
  Columns hulls_;    // this and the rest have an entry for each run
  std::vector<double> widest_, tallest_, least_area_;
};

}  // namespace tfpicpac
