// Greedy non-maximum suppression, and Soft-NMS (Bodla, Singh, Chellappa and Davis, 2017).
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "ops/nms/ranking.h"
#include "ops/nms/shapes.h"

namespace tfpicpac {

// What a kept shape does to one that it overlaps by more than the threshold.
enum class Decay {
  kHard,      // drops it
  kLinear,    // multiplies its score by 1 - overlap
  kGaussian,  // multiplies its score by exp(-overlap^2 / sigma)
};

struct NmsOptions {
  ShapeFormat format = ShapeFormat::kCorners;
  float iou_threshold = 0.5f;
  float score_threshold = -INFINITY;  // only higher scores are kept
  int64_t max_kept = INT32_MAX;
  Decay decay = Decay::kHard;
  float sigma = 0.5f;
};

// One image's. Candidate i has scores[i], and the shape in row i / scores_per_row.
struct NmsInput {
  const float* rows = nullptr;
  const float* scores = nullptr;
  int64_t count = 0;
  int32_t scores_per_row = 1;
  const int32_t* labels = nullptr;  // a negative one marks padding
  int32_t classes = 1;              // without labels, candidate i has the label i % classes
  bool per_label = true;            // only candidates of one label suppress each other

  const float* Row(int32_t i, int length) const {
    return rows + int64_t{scores_per_row == 1 ? i : i / scores_per_row} * length;
  }
  int32_t Label(int32_t i) const { return labels ? labels[i] : classes == 1 ? 0 : i % classes; }
};

// The candidates kept, with their final scores: best first, and ties by lowest index. One with a NaN score,
// or with a number in its row that is not finite, is never kept. One without an area overlaps nothing.
std::vector<Rank> Suppress(const NmsInput& input, const NmsOptions& options);

}  // namespace tfpicpac
