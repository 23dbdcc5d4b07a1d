// PicPac's BoxProposal and CircleProposal: from the maps of ops/targets/dense.h back to shapes.
#pragma once

#include <vector>

#include "ops/targets/cell_grid.h"

namespace tfpicpac {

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
