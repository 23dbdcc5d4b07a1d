// tfpicpac._core.nms
#include "ops/nms/on_arrays.h"
#include "ops/python/arrays.h"

namespace tfpicpac {
namespace {

using namespace py::literals;
using Floats = Contiguous<float>;
using Labels = std::optional<Contiguous<int32_t>>;

NmsArrays Gather(const Floats& boxes, const Floats& scores, const Labels& labels) {
  return {ViewOf(boxes), ViewOf(scores), labels ? std::optional(ViewOf(*labels)) : std::nullopt};
}

// The arguments of this and the next are those of the graph ops.
py::tuple SuppressImageArrays(const Floats& boxes, const Floats& scores, const Labels& labels,
                              float iou_threshold, float score_threshold, int64_t max_kept, float sigma,
                              int format, int decay) {
  const NmsArrays arrays = Gather(boxes, scores, labels);
  const NmsOptions options{ShapeFormat(format), iou_threshold, score_threshold, max_kept,
                           Decay(decay),        sigma};
  return py::tuple(ToNumpy(Unlocked([&] { return SuppressImage(arrays, options); })));
}

py::list SuppressBatchArrays(const Floats& boxes, const Floats& scores, const Labels& labels,
                             float iou_threshold, float score_threshold, int64_t max_kept, float sigma,
                             int format, int decay, bool per_class) {
  const NmsArrays arrays = Gather(boxes, scores, labels);
  const NmsOptions options{ShapeFormat(format), iou_threshold, score_threshold, max_kept,
                           Decay(decay),        sigma};
  return ToNumpy(Unlocked([&] { return SuppressBatch(arrays, options, per_class); }));
}

// The boxes or circles, and their scores.
py::tuple ProposeShapes(bool circles, const Floats& scores, const Floats& params, int stride, float min_score,
                        float max_overlap) {
  const size_t length = circles ? 3 : 4;
  if (scores.ndim() < 2 || scores.ndim() > 3 || params.ndim() < 3 ||
      size_t(params.size()) != scores.size() * length ||
      !std::equal(scores.shape(), scores.shape() + 2, params.shape())) {
    Fail(ErrorKind::kBadArgument,
         "scores of shape (rows, columns, priors) need parameters of shape (rows, columns, ", length,
         " * priors), but the shapes are ", ShapeText(scores), " and ", ShapeText(params));
  }
  const CellGrid grid{int(scores.shape(0)), int(scores.shape(1)), stride};
  const int priors = scores.ndim() == 3 ? scores.shape(2) : 1;
  const Proposals kept = Unlocked(
      [&] { return Propose(circles, grid, priors, scores.data(), params.data(), min_score, max_overlap); });
  return py::make_tuple(Floats({kept.scores.size(), length}, kept.rows.data()),
                        Floats(kept.scores.size(), kept.scores.data()));
}

const Submodule kNms("nms", [](py::module_& module) {
  module.def("image", SuppressImageArrays);
  module.def("batch", SuppressBatchArrays);
  module.def("propose", ProposeShapes, "circles"_a, "scores"_a, "params"_a, "stride"_a, "min_score"_a,
             "max_overlap"_a);
});

}  // namespace
}  // namespace tfpicpac
