#include "ops/nms/on_arrays.h"

namespace tfpicpac {
namespace {

constexpr int64_t kMostPadded = 1 << 20;

void RequireLabels(const NmsArrays& arrays) {
  if (!arrays.labels || arrays.labels->shape == arrays.scores.shape) return;
  Fail(ErrorKind::kBadArgument, "labels must have the shape of scores, but the shapes are ",
       Tuple(arrays.labels->shape), " and ", Tuple(arrays.scores.shape));
}

// One image's boxes, each with only its best class, the lowest on ties.
struct BestClasses {
  BestClasses(const NmsInput& all, int length) {
    for (int64_t first = 0; first < all.count; first += all.classes) {
      const float* row = all.scores + first;
      float most = -INFINITY;
      for (int i = 0; i < all.classes; ++i) most = row[i] > most ? row[i] : most;
      const int best = most > -INFINITY ? std::find(row, row + all.classes, most) - row : 0;
      const float* box = all.rows + (first + best) / all.scores_per_row * length;
      rows.insert(rows.end(), box, box + length);
      scores.push_back(most), labels.push_back(best);
    }
  }

  std::vector<float> rows, scores;
  std::vector<int32_t> labels;
};

}  // namespace

std::vector<Array> SuppressImage(const NmsArrays& arrays, const NmsOptions& options) {
  const auto& [boxes, scores, labels] = arrays;
  const int length = RowLength(options.format);
  const bool empty_lists = boxes.shape == Shape{0} && scores.shape == Shape{0};
  if (!empty_lists && (scores.rank() != 1 || boxes.shape != Shape{scores.shape[0], length})) {
    Fail(ErrorKind::kBadArgument, "boxes must have the shape (n, ", length,
         ") and scores (n,), but the shapes are ", Tuple(boxes.shape), " and ", Tuple(scores.shape),
         boxes.rank() > 2 ? "; for a batch, use batched_nms" : "");
  }
  RequireLabels(arrays);
  const std::vector<Rank> kept =
      Suppress({boxes.data, scores.data, scores.shape[0], 1, labels ? labels->data : nullptr}, options);
  const Shape shape{int64_t(kept.size())};
  std::vector<Array> results{NewArray(DType::kInt32, shape), NewArray(DType::kFloat32, shape)};
  std::transform(kept.begin(), kept.end(), results[0].values<int32_t>(), IndexOf);
  std::transform(kept.begin(), kept.end(), results[1].values<float>(), ScoreOf);
  return results;
}

std::vector<Array> SuppressBatch(const NmsArrays& arrays, const NmsOptions& options, bool per_class) {
  const auto& [boxes, scores, labels] = arrays;
  const int length = RowLength(options.format);
  const bool by_class = scores.rank() == 3 && !labels;
  const bool shared =
      (by_class || scores.rank() == 2) && (boxes.shape == Shape{scores.shape[0], scores.shape[1], length} ||
                                           boxes.shape == Shape{scores.shape[0], scores.shape[1], 1, length});
  if (!shared && !(by_class && boxes.shape == Joined(scores.shape, {length}))) {
    Fail(ErrorKind::kBadArgument, "boxes must have the shape (batch, n, ", length, ") and scores ",
         labels ? "with labels (batch, n)" : "(batch, n, classes) or (batch, n)", ", but the shapes are ",
         Tuple(boxes.shape), " and ", Tuple(scores.shape));
  }
  RequireLabels(arrays);
  if (options.max_kept < 0 || options.max_kept > kMostPadded) {
    Fail(ErrorKind::kBadArgument, "max_detections must be from 0 to ", kMostPadded, ", but is ",
         options.max_kept);
  }

  const int64_t batch = scores.shape[0], n = scores.shape[1], most = options.max_kept;
  const int64_t count = n * (by_class ? scores.shape[2] : 1);
  const int32_t classes = by_class ? std::clamp<int64_t>(scores.shape[2], 1, INT32_MAX) : 1;
  std::vector<Array> results{FilledArray(DType::kFloat32, {batch, most, length}, -1.f),
                             FilledArray(DType::kFloat32, {batch, most}, -1.f),
                             FilledArray(DType::kInt32, {batch, most}, -1),
                             FilledArray(DType::kInt32, {batch}, 0)};
  for (int64_t image = 0; image < batch; ++image) {
    NmsInput input{boxes.data + image * (shared ? n : count) * length,
                   scores.data + image * count,
                   count,
                   shared ? classes : 1,
                   labels ? labels->data + image * n : nullptr,
                   classes,
                   per_class};
    std::optional<BestClasses> best;
    if (classes > 1 && !per_class) {
      best.emplace(input, length);
      input = {best->rows.data(), best->scores.data(), n, 1, best->labels.data(), 1, false};
    }
    int64_t at = image * most;
    for (const Rank rank : Suppress(input, options)) {
      std::copy_n(input.Row(IndexOf(rank), length), length, results[0].values<float>() + at * length);
      results[1].values<float>()[at] = ScoreOf(rank);
      results[2].values<int32_t>()[at++] = input.Label(IndexOf(rank));
    }
    results[3].values<int32_t>()[image] = at - image * most;
  }
  return results;
}

Array TopScores(const ArrayView<float>& scores, int32_t k) {
  if (scores.rank() != 2 || k < 0) {
    Fail(ErrorKind::kBadArgument, "cannot take the best ", k, " from scores of shape ", Tuple(scores.shape));
  }
  Array indices = FilledArray(DType::kInt32, {scores.shape[0], k}, -1);
  for (int64_t image = 0; image < scores.shape[0]; ++image) {
    Ranking ranking(scores.data + image * scores.shape[1], scores.shape[1], -INFINITY, k);
    int32_t* row = indices.values<int32_t>() + image * k;
    for (int32_t i = 0; i < k && !ranking.Done(); ++i) row[i] = IndexOf(ranking.Take());
  }
  return indices;
}

}  // namespace tfpicpac
