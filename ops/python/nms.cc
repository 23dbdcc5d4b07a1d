// tfpicpac._core.nms
#include "ops/nms/nms.h"

#include "ops/nms/proposals.h"
#include "ops/python/arrays.h"

namespace tfpicpac {
namespace {

using namespace py::literals;
using Floats = Contiguous<float>;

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
  Proposals kept;
  {
    const py::gil_scoped_release unlocked;
    kept = Propose(circles, {int(scores.shape(0)), int(scores.shape(1)), stride},
                   scores.ndim() == 3 ? scores.shape(2) : 1, scores.data(), params.data(), min_score,
                   max_overlap);
  }
  return py::make_tuple(Floats({kept.scores.size(), length}, kept.rows.data()),
                        Floats(kept.scores.size(), kept.scores.data()));
}

const Submodule kNms("nms", [](py::module_& module) {
  module.def("propose", ProposeShapes, "circles"_a, "scores"_a, "params"_a, "stride"_a, "min_score"_a,
             "max_overlap"_a);
});

}  // namespace
}  // namespace tfpicpac
