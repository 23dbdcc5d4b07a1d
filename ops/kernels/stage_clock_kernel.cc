// The op through which `tfpicpac bench` reads the stage clock.

#include "ops/common/stage_clock.h"
#include "ops/kernels/kernel.h"

namespace tfpicpac {
namespace {

class StageClockKernel : public Kernel {
 public:
  explicit StageClockKernel(const Spec&) {}

  void Run(const Call& call) const override {
    const StageTotals totals = SwitchStageClock(call.input(0).scalar<bool>("on"));
    const Array seconds = NewArray(DType::kFloat64, {int64_t(totals.seconds.size())});
    const Array samples = NewArray(DType::kInt64, {});
    std::copy(totals.seconds.begin(), totals.seconds.end(), seconds.values<double>());
    *samples.values<int64_t>() = totals.samples;
    call.SetOutputs({seconds, samples});
  }
};

const Op<StageClockKernel> kStageClock(
    {"TfpicpacStageClock", {"on: bool"}, {"seconds: double", "samples: int64"}, {}, true});

}  // namespace
}  // namespace tfpicpac
