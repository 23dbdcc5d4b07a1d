// The work on one sample of a batch. Each part is done when an output first asks for it, and only then.
#pragma once

#include <vector>

#include "ops/engine/pipeline.h"
#include "ops/engine/source.h"

namespace tfpicpac {

class Job {
 public:
  Job(const Pipeline& pipeline, const Source& source, int64_t position, uint64_t key, bool stand_in,
      Arena& arena)
      : pipeline_(pipeline),
        arena_(arena),
        key_(key),
        stand_in_(stand_in),
        sample_(source.Read(position, arena)) {}
  Job(const Job&) = delete;

  const Sample& sample() const { return sample_; }
  bool stand_in() const { return stand_in_; }

  const Plan& plan(int view) {
    if (plans_.empty()) {
      pipeline_.Inspect(sample_);
      plans_ = pipeline_.Draw(sample_, key_);
    }
    return plans_.at(view);
  }

  Canvas& canvas(int view) {
    plan(view);
    if (canvases_.empty()) canvases_ = pipeline_.Render(plans_, arena_);
    return canvases_[view];
  }

 private:
  const Pipeline& pipeline_;
  Arena& arena_;
  uint64_t key_;
  bool stand_in_;
  Sample sample_;
  std::vector<Plan> plans_;
  std::vector<Canvas> canvases_;
};

}  // namespace tfpicpac
