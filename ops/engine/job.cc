#include "ops/engine/job.h"

#include <algorithm>

namespace tfpicpac {
namespace {

constexpr uint64_t kPartnerOrder = ~uint64_t{1};  // apart from the counters of draws, and from stand-ins

// How many times its image's size a target is.
int ScaleOf(const Sample& target, const Sample& sample) {
  const Size large = target.upright_size(), small = sample.upright_size();
  const int scale = large.width / small.width;
  if (large.width % small.width || large.height != int64_t{scale} * small.height) {
    Fail(ErrorKind::kBadData, "it is ", large.width, "x", large.height,
         ", which is no whole multiple of the ", small.width, "x", small.height, " image");
  }
  return scale;
}

}  // namespace

const Layout& Job::layout(int view) {
  plan(view);
  for (size_t i = layouts_.size(); i < plans_.size(); ++i) layouts_.push_back(Trace(plans_[i]));
  return layouts_[view];
}

const std::vector<PlacedObject>& Job::objects(int view) {
  const Layout& shown = layout(view);
  objects_.resize(plans_.size());
  if (!objects_[view]) objects_[view] = pipeline_.object_rules().Select(shown);
  return *objects_[view];
}

// The next of a shuffle of the pool, so a sample's partners differ from it and each other while any are left.
int64_t Job::NextPartner() {
  if (!candidates_ || candidates_->pool.size == 0) {
    Fail(ErrorKind::kBadArgument, "a transform that mixes images needs a dataset to draw them from");
  }
  const auto& [pool, bad] = *candidates_;
  while (true) {
    const int64_t round = candidates_seen_ / pool.size, place = candidates_seen_++ % pool.size;
    const int64_t position = pool[Permute(place, pool.size, Derive(key_, kPartnerOrder))];
    if (position < 0 || position >= source_.size()) {
      Fail(ErrorKind::kBadArgument, "the pool's position ", position, " is outside the source");
    }
    const bool usable = std::find(bad.begin(), bad.end(), position) == bad.end();
    if (position == sample_.position ? round > 0 : usable) return position;
    // The sample is not in the pool, which is all bad.
    if (round > int64_t(partners_.size()) + 1) return sample_.position;
  }
}

Plan Job::DrawPartner(const std::vector<const Step*>& steps, uint64_t key) {
  const int64_t position = NextPartner();
  Sample& partner = partners_.emplace_back();
  partner.position = position;
  partner.partner = position != sample_.position;
  return partner.WithErrorContext([&] {
    Sample read = source_.Read(position, arena_);
    read.partner = partner.partner;
    read.arena = &arena_;
    partner = std::move(read);
    pipeline_.Inspect(partner);
    Plan plan = pipeline_.Begin(partner, this);
    RandomGenerator random(key);
    for (const Step* step : steps) plan.Take(*step, random);
    return plan;
  });
}

Job::Job(const Job& paired, Sample target)
    : pipeline_(paired.pipeline_),
      source_(paired.source_),
      candidates_(nullptr),
      arena_(paired.arena_),
      batch_(paired.batch_),
      key_(paired.key_),
      stand_in_(paired.stand_in_),
      sample_(std::move(target)) {}

Job& Job::target() {
  if (target_) return *target_;
  plan(0);
  std::unique_ptr<Job> job(new Job(*this, TargetOf(sample_)));
  for (const Plan& plan : plans_) job->plans_.push_back(job->Replay(plan, job->sample_));
  return *(target_ = std::move(job));
}

Sample Job::TargetOf(const Sample& sample) const {
  return sample.WithErrorContext([&] {
    Sample target = WithImage(sample.position, sample.StoredTarget());
    target.partner = sample.partner;
    target.is_target = true;
    target.decode_cache = sample.decode_cache;
    target.stamp = ~target.stamp;  // which keeps its entries there apart from the image's
    pipeline_.Inspect(target);
    ScaleOf(target, sample);
    return target;
  });
}

Plan Job::Replay(const Plan& plan, const Sample& target) {
  const int scale = ScaleOf(target, plan.sample());
  Plan replay = pipeline_.Begin(target, nullptr);
  const auto sampling_for = [&](const Sampling& sampling) -> const Sampling& {
    if (scale > 1 && sampling.border == Border::kReflect) {
      Fail(ErrorKind::kBadArgument,
           "border=\"reflect\" mirrors about the centre of the last pixel, which is ",
           "elsewhere in a larger target; use border=\"symmetric\"");
    }
    return sampling;
  };
  const auto move = [&](Warp warp) {
    const Sampling& sampling = sampling_for(*warp.sampling);
    for (int i = 0; i < 2; ++i) warp.matrix.m[i][2] *= scale, warp.matrix.m[2][i] /= scale;
    const Size size{Side(double(warp.size.width) * scale), Side(double(warp.size.height) * scale)};
    target.WithErrorContext([&] { replay.Move(warp.matrix, size, sampling); });
  };
  const auto distort = [&](const Distortion& distortion) {
    replay.Distort({distortion.field, &sampling_for(*distortion.sampling)});
  };
  const auto replay_partner = [&](const Plan& partner) {
    const Sample& other = partners_.emplace_back(TargetOf(partner.sample()));
    if (ScaleOf(other, partner.sample()) != scale) {
      Fail(ErrorKind::kBadArgument, "targets of different scales cannot be mixed");
    }
    return Replay(partner, other);
  };
  const auto cut_out = [&](const Cutout& cutout) {
    replay.CutOut(replay_partner(*cutout.partner), *cutout.stencil, cutout.partner->size());
  };
  const auto mix = [&](const Paste& paste) {
    Plan partner = replay_partner(*paste.partner);
    if (paste.opacity == 1) {
      replay.Cover(std::move(partner), paste.x * scale, paste.y * scale);
    } else {
      replay.Blend(std::move(partner), paste.opacity);
    }
  };
  move(plan.sample().FromUpright());
  for (size_t i = 1; i < plan.actions().size(); ++i)
    Visit(plan.actions()[i], move, distort, mix, cut_out, [](const Effect&) {});
  return replay;
}

}  // namespace tfpicpac
