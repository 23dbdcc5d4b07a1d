// Steps that depend on the batch that a sample is in.

#include <algorithm>
#include <cmath>

#include "ops/common/error.h"
#include "ops/transforms/batch_state.h"
#include "ops/transforms/framing.h"

namespace tfpicpac {
namespace {

class Schedule : public Step {
 public:
  explicit Schedule(const Spec& spec) {
    for (const Spec& stage : spec["stages"].Items()) {
      starts_.push_back(stage[0].Integer(0, int64_t{1} << 53));
      stages_.emplace_back(stage[1]);
    }
    if (starts_.empty() || starts_[0] != 0 || !std::is_sorted(starts_.begin(), starts_.end())) {
      Fail(ErrorKind::kBadArgument, "Schedule's stages must be in order, from step 0");
    }
  }

  void Draw(Plan& plan, RandomGenerator& random) const override {
    const auto next = std::upper_bound(starts_.begin() + 1, starts_.end(), plan.batch().stream_step());
    stages_[next - starts_.begin() - 1].Draw(plan, random);
  }

  Size FixedSize(Size input) const override { return CommonSize(stages_, input); }

 private:
  std::vector<int64_t> starts_;
  std::vector<Sequence> stages_;
};

// Each step within it has the key `batch_draw`, on which Sequence acts.
class PerBatch : public Sequence {
 public:
  explicit PerBatch(const Spec& spec) : Sequence(spec["transforms"]) {}
};

class PadToBatch : public Step {
 public:
  explicit PadToBatch(const Spec& spec)
      : multiple_(spec["multiple"].Integer(1)), sampling_(ParseSampling(spec)) {}

  void Draw(Plan& plan, RandomGenerator&) const override {
    const Size size = plan.batch().Enclose(this, FixedSize(plan.size()));
    try {
      Frame(plan, 0, 0, size, sampling_);
    } catch (const Error& error) {
      // No one record is to blame, so none may be skipped for it.
      Fail(ErrorKind::kBadArgument, "in PadToBatch, ", error.what());
    }
  }

  Size FixedSize(Size input) const override { return RoundedUp(input, multiple_); }

 private:
  int multiple_;
  Sampling sampling_;
};

const StepType kBatchSteps[] = {
    {"Schedule", Make<Schedule>}, {"PerBatch", Make<PerBatch>}, {"PadToBatch", Make<PadToBatch>}};

}  // namespace
}  // namespace tfpicpac
