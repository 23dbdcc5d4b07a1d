// The work on one sample of a batch. Each part is done when an output first asks for it, and only then.
#pragma once

#include <list>
#include <vector>

#include "ops/engine/pipeline.h"
#include "ops/engine/source.h"
#include "ops/engine/stand_ins.h"

namespace tfpicpac {

class Job final : private Partners {
 public:
  // Without `candidates`, which must outlive the job, a step that mixes throws.
  Job(const Pipeline& pipeline, const Source& source, int64_t position, uint64_t key, bool stand_in,
      Arena& arena, BatchState& batch, const Candidates* candidates = nullptr)
      : pipeline_(pipeline),
        source_(source),
        candidates_(candidates),
        arena_(arena),
        batch_(batch),
        key_(key),
        stand_in_(stand_in),
        sample_(source.Read(position, arena)) {
    sample_.arena = &arena;
  }
  Job(const Job&) = delete;

  const Sample& sample() const { return sample_; }
  uint64_t key() const { return key_; }
  bool stand_in() const { return stand_in_; }
  Arena& arena() const { return arena_; }

  const Plan& plan(int view) {
    if (plans_.empty()) {
      pipeline_.Inspect(sample_);
      plans_ = pipeline_.Draw(sample_, key_, this);
    }
    return plans_.at(view);
  }

  // The view's image, which only one output may take.
  Canvas TakeCanvas(int view) {
    plan(view);
    if (canvases_.empty()) canvases_ = pipeline_.Render(plans_, arena_);
    return std::move(canvases_[view]);
  }

  // Which images the view shows, and where.
  const Layout& layout(int view);

  // The objects in the view, moved, clipped and selected by the dataset's rules. No pixels are decoded.
  const std::vector<PlacedObject>& objects(int view);

  // The same work on the record's target image: every move, at the target's scale, and no change of colour.
  Job& target();

 private:
  Job(const Job& paired, Sample target);

  Plan DrawPartner(const std::vector<const Step*>& steps, uint64_t key) override;
  BatchState& batch() override { return batch_; }
  int64_t NextPartner();
  Sample TargetOf(const Sample& sample) const;
  Plan Replay(const Plan& plan, const Sample& target);

  const Pipeline& pipeline_;
  const Source& source_;
  const Candidates* candidates_;
  Arena& arena_;
  BatchState& batch_;
  uint64_t key_;
  bool stand_in_;
  Sample sample_;
  std::list<Sample> partners_;
  int64_t candidates_seen_ = 0;
  std::vector<Plan> plans_;
  std::vector<Canvas> canvases_;
  std::vector<Layout> layouts_;
  std::vector<std::optional<std::vector<PlacedObject>>> objects_;
  std::unique_ptr<Job> target_;
};

}  // namespace tfpicpac
