#include "ops/common/error.h"
#include "ops/nms/nms.h"
#include "ops/nms/on_arrays.h"

namespace tfpicpac {

Proposals Propose(bool circles, CellGrid grid, int priors, const float* scores, const float* params,
                  float min_score, float max_overlap) {
  if (!(max_overlap >= 0))
    Fail(ErrorKind::kBadArgument, "max_overlap must be at least 0, but is ", max_overlap);
  NmsOptions options;
  options.format = circles ? ShapeFormat::kPicpacCircle : ShapeFormat::kPicpacBox;
  options.iou_threshold = std::min(max_overlap, 1.f);
  const int length = RowLength(options.format);

  Proposals all, kept;
  for (size_t i = 0; i < grid.cells() * priors; ++i) {
    if (!(scores[i] >= min_score)) continue;
    const float* p = params + i * length;
    const float x = float(i / priors % grid.columns) * grid.stride + p[0];
    const float y = float(i / priors / grid.columns) * grid.stride + p[1];
    if (circles) {
      all.rows.insert(all.rows.end(), {x, y, p[2]});
    } else {
      all.rows.insert(all.rows.end(), {x - p[2] / 2, y - p[3] / 2, x + p[2] / 2, y + p[3] / 2});
    }
    all.scores.push_back(scores[i]);
  }
  for (const Rank rank :
       Suppress({all.rows.data(), all.scores.data(), int64_t(all.scores.size())}, options)) {
    const float* row = &all.rows[size_t(IndexOf(rank)) * length];
    kept.rows.insert(kept.rows.end(), row, row + length);
    kept.scores.push_back(ScoreOf(rank));
  }
  return kept;
}

}  // namespace tfpicpac
