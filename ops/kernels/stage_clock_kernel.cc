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
    call.SetOutputs({CopiedArray(DType::kFloat64, {int64_t(totals.seconds.size())}, totals.seconds.data()),
                     CopiedArray(DType::kInt64, {}, &totals.samples)});
  }
};

const Op<StageClockKernel> kStageClock(
    {"TfpicpacStageClock", {"on: bool"}, {"seconds: double", "samples: int64"}, {}, true});

}  // namespace
}  // namespace tfpicpac
