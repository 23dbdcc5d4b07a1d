// NMS on users' arrays: the checks of their shapes, and the layout of the results.
#pragma once

#include <optional>
#include <vector>

#include "ops/common/array.h"
#include "ops/nms/nms.h"
#include "ops/targets/cell_grid.h"

namespace tfpicpac {

struct NmsArrays {
  ArrayView<float> boxes, scores;
  std::optional<ArrayView<int32_t>> labels;
};

// Takes boxes [n, row], scores [n] and labels [n]. Gives the indices that are kept, and their final scores.
std::vector<Array> SuppressImage(const NmsArrays& arrays, const NmsOptions& options);

// Takes boxes [batch, n, row] or [batch, n, classes, row], with scores [batch, n, classes]; or the former
// with scores and labels [batch, n]. Unless `per_class`, a box has only its best class, and suppresses any
// other. Gives boxes, scores and labels, each padded with -1 to `max_kept` rows, and their counts.
std::vector<Array> SuppressBatch(const NmsArrays& arrays, const NmsOptions& options, bool per_class);

// For scores [batch, n], the indices [batch, k] of the best. NaN and -infinity leave a -1.
Array TopScores(const ArrayView<float>& scores, int32_t k);

// PicPac's BoxProposal and CircleProposal: from the maps of ops/targets/dense.h back to shapes.
struct Proposals {
  std::vector<float> rows;  // x0, y0, x1, y1 for each box, or x, y, radius for each circle
  std::vector<float> scores;
};

// `scores` is [rows, columns, priors] and `params` [rows, columns, priors, 3 for circles or else 4]. Cells
// that score at least `min_score` are kept, best first, unless a kept one overlaps them by more than
// `max_overlap`.
Proposals Propose(bool circles, CellGrid grid, int priors, const float* scores, const float* params,
                  float min_score, float max_overlap);

}  // namespace tfpicpac
