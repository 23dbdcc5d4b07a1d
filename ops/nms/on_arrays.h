// NMS on users' arrays: the checks of their shapes, and the layout of the results.
#pragma once

#include <optional>

#include "ops/common/array_view.h"
#include "ops/nms/nms.h"

namespace tfpicpac {

struct NmsArrays {
  ArrayView<float> boxes, scores;
  std::optional<ArrayView<int32_t>> labels;
};

// Takes boxes [n, row], scores [n] and labels [n].
std::vector<Rank> SuppressImage(const NmsArrays& arrays, const NmsOptions& options);

// Takes boxes [batch, n, row] or [batch, n, classes, row], with scores [batch, n, classes]; or the former
// with scores and labels [batch, n]. Unless `per_class`, a box has only its best class, and suppresses any
// other. Gives boxes, scores and labels, each padded with -1 to `max_kept` rows, and their counts.
std::vector<Array> SuppressBatch(const NmsArrays& arrays, const NmsOptions& options, bool per_class);

// For scores [batch, n], the indices [batch, k] of the best. NaN and -infinity leave a -1.
Array TopScores(const ArrayView<float>& scores, int32_t k);

}  // namespace tfpicpac
