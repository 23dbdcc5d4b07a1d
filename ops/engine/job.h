// The work on one sample of a batch. Each part is done when an output first asks for it, and only then.
#pragma once

#include <list>
#include <map>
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
  Canvas TakeCanvas(int view);

  // Which images the view shows, and where.
  const Layout& layout(int view);

  // The objects in the view, moved, clipped and selected by the dataset's rules. No pixels are decoded.
  const std::vector<PlacedObject>& objects(int view);

  // The same work on another of the record's images, at that image's scale and as its role calls for. The
  // argument must outlive this job.
  Job& For(const NamedImage& named);

 private:
  Job(const Job& paired, Sample named);

  Plan DrawPartner(const std::vector<const Step*>& steps, uint64_t key) override;
  BatchState& batch() override { return batch_; }
  int64_t NextPartner();
  Sample ReadNamed(const Sample& sample, const NamedImage& named) const;
  // `nearest` replaces every step's interpolation.
  Plan Replay(const Plan& plan, const Sample& target, bool nearest);
  const Sampling& SamplingFor(const Sample& target, const Sampling& of_step, bool nearest);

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
  std::map<std::string, std::unique_ptr<Job>> named_;
  // In the job of a named image:
  std::list<Sampling> samplings_;
  // Whether it or a partner has holes. Unless it is a depth map, each view then has a second, nearest plan.
  bool has_holes_ = false;
};

}  // namespace tfpicpac
