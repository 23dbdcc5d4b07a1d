#include "ops/nms/nms.h"

#include <functional>
#include <optional>
#include <queue>

#include "ops/common/error.h"

namespace tfpicpac {
namespace {

template <typename Shape>
class Suppression {
 public:
  Suppression(const NmsInput& input, const NmsOptions& options)
      : input_(input),
        options_(options),
        ranking_(input.scores, input.count, options.score_threshold,
                 std::max<int64_t>(16 * options.max_kept, 1024)),
        index_(options.iou_threshold, Shape::kFillsHull) {}

  std::vector<Rank> Run() && {
    options_.decay == Decay::kHard ? RunHard() : RunSoft();
    return std::move(kept_);
  }

 private:
  bool Full() const { return int64_t(kept_.size()) >= options_.max_kept; }

  const float* Row(int32_t index) const { return input_.Row(index, RowLength(options_.format)); }
  int32_t Group(Rank rank) const { return input_.per_label ? input_.Label(IndexOf(rank)) : 0; }

  std::optional<Shape> Read(int32_t index) const {
    const float* row = Row(index);
    const auto finite = [](float value) { return std::isfinite(value); };
    if (input_.Label(index) < 0 || !std::all_of(row, row + RowLength(options_.format), finite))
      return std::nullopt;
    return Shape(row, options_.format, options_.iou_threshold);
  }

  void Keep(Rank rank, const Shape& shape) {
    if (Measurable(shape.hull)) index_.Add(shape.hull, Group(rank), kept_.size());
    kept_.push_back(rank);
    shapes_.push_back(shape);
  }

  void RunHard() {
    while (!Full() && !ranking_.Done()) {
      __builtin_prefetch(Row(ranking_.Ahead(8)));
      const Rank rank = ranking_.Take();
      const std::optional<Shape> shape = Read(IndexOf(rank));
      if (!shape) continue;
      const auto suppresses = [&](int32_t id) {
        return shape->Overlap(shapes_[id]) > options_.iou_threshold;
      };
      if (!Measurable(shape->hull) || !index_.Any(shape->hull, Group(rank), 0, suppresses)) {
        Keep(rank, *shape);
      }
    }
  }

  // Scores only fall, so a candidate need not be brought up to date until its old score is the best.
  void RunSoft() {
    using Waiting = std::pair<Rank, int32_t>;  // and how many of the kept its score takes account of
    std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> lowered;
    std::vector<int32_t> near;
    while (!Full() && !(ranking_.Done() && lowered.empty())) {
      const bool fresh = !ranking_.Done() && (lowered.empty() || ranking_.Peek() < lowered.top().first);
      const auto [rank, seen] = fresh ? Waiting{ranking_.Take(), 0} : lowered.top();
      if (!fresh) lowered.pop();
      const std::optional<Shape> shape = Read(IndexOf(rank));
      if (!shape) continue;
      near.clear();
      if (Measurable(shape->hull)) {
        index_.Any(shape->hull, Group(rank), seen, [&](int32_t id) { return near.push_back(id), false; });
      }
      std::sort(near.begin(), near.end());
      near.erase(std::unique(near.begin(), near.end()), near.end());
      float score = ScoreOf(rank);
      for (const int32_t id : near) {
        const float overlap = shape->Overlap(shapes_[id]);
        if (overlap <= options_.iou_threshold) continue;
        score *=
            options_.decay == Decay::kLinear ? 1 - overlap : std::exp(-overlap * overlap / options_.sigma);
      }
      if (score == ScoreOf(rank)) {
        Keep(rank, *shape);
      } else if (score > options_.score_threshold) {
        lowered.emplace(MakeRank(score, IndexOf(rank)), kept_.size());
      }
    }
  }

  const NmsInput input_;
  const NmsOptions options_;
  Ranking ranking_;
  BoxIndex index_;
  std::vector<Rank> kept_;
  std::vector<Shape> shapes_;  // of the kept
};

template <typename Shape>
std::vector<Rank> Run(const NmsInput& input, const NmsOptions& options) {
  return Suppression<Shape>(input, options).Run();
}

void Check(const NmsOptions& options) {
  const auto require = [](bool holds, const char* rule, auto value) {
    if (!holds) Fail(ErrorKind::kBadArgument, rule, ", but is ", value);
  };
  require(options.iou_threshold >= 0 && options.iou_threshold <= 1, "iou_threshold must be from 0 to 1",
          options.iou_threshold);
  require(!std::isnan(options.score_threshold), "score_threshold must be a number", options.score_threshold);
  require(options.max_kept >= 0 && options.max_kept <= INT32_MAX, "max_detections must be from 0 to 2^31 - 1",
          options.max_kept);
  if (options.decay == Decay::kHard) return;
  require(options.score_threshold >= 0, "Soft-NMS scales scores, so score_threshold must be at least 0",
          options.score_threshold);
  require(options.sigma > 0, "sigma must be above 0", options.sigma);
}

}  // namespace

std::vector<Rank> Suppress(const NmsInput& input, const NmsOptions& options) {
  Check(options);
  switch (options.format) {
    case ShapeFormat::kCircle:
      return Run<Circle>(input, options);
    case ShapeFormat::kRotated:
      return Run<RotatedBox>(input, options);
    case ShapeFormat::kPicpacBox:
      return Run<PicpacBox>(input, options);
    case ShapeFormat::kPicpacCircle:
      return Run<PicpacCircle>(input, options);
    default:
      return Run<UprightBox>(input, options);
  }
}

}  // namespace tfpicpac
