#include "ops/engine/job.h"

#include <algorithm>

#include "ops/pixels/holes.h"

namespace tfpicpac {
namespace {

constexpr uint64_t kPartnerOrder = ~uint64_t{1};  // apart from the counters of draws, and from stand-ins

// How many times its image's size a named image is.
int ScaleOf(const Sample& target, const Sample& sample) {
  const Size large = target.upright_size(), small = sample.upright_size();
  const int scale = large.width / small.width;
  if (large.width % small.width || large.height != int64_t{scale} * small.height) {
    Fail(ErrorKind::kBadData, "it is ", large.width, "x", large.height,
         ", which is no whole multiple of the ", small.width, "x", small.height, " image");
  }
  if (scale > 1 && target.role() == Role::kPhoto) {
    Fail(ErrorKind::kBadData, "it is ", large.width, "x", large.height,
         ", but a second photo needs the size of the ", small.width, "x", small.height,
         " image; give it the role \"target\", or resize it");
  }
  return scale;
}

}  // namespace

Canvas Job::TakeCanvas(int view) {
  plan(view);
  if (canvases_.empty()) canvases_ = pipeline_.Render(plans_, arena_);
  Canvas canvas = std::move(canvases_[view]);
  if (!has_holes_) return canvas;
  if (sample_.role() != Role::kDepth) PatchHoles(canvas, std::move(canvases_[pipeline_.views() + view]));
  const float rescaling = canvas.tone.white / White(sample_.info);
  // A file without holes may state no value for them, and a partner's must not then come out as a valid 0.
  const ImageInfo* marking = &sample_.info;
  for (const Sample& partner : partners_) {
    if (!marking->no_data) marking = &partner.info;
  }
  ReplaceHoles(canvas, kHole, HoleValue(*marking, sample_.role()) * rescaling);
  return canvas;
}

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

Job::Job(const Job& paired, Sample named)
    : pipeline_(paired.pipeline_),
      source_(paired.source_),
      candidates_(nullptr),
      arena_(paired.arena_),
      batch_(paired.batch_),
      key_(paired.key_),
      stand_in_(paired.stand_in_),
      sample_(std::move(named)) {}

Job& Job::For(const NamedImage& named) {
  std::unique_ptr<Job>& known = named_[named.name];
  if (known) return *known;
  plan(0);
  std::unique_ptr<Job> job(new Job(*this, ReadNamed(sample_, named)));
  const auto replay = [&](bool nearest) {
    for (const Plan& plan : plans_) job->plans_.push_back(job->Replay(plan, job->sample_, nearest));
  };
  replay(named.role == Role::kDepth);
  if (job->has_holes_ && named.role != Role::kDepth) replay(true);
  return *(known = std::move(job));
}

Sample Job::ReadNamed(const Sample& sample, const NamedImage& named) const {
  return sample.WithErrorContext([&] {
    const std::optional<StoredImage> stored = sample.FindImage(named.name);
    if (!stored) Fail(ErrorKind::kBadData, "the record has none");
    Sample other = WithImage(sample.position, *stored);
    other.partner = sample.partner;
    other.named = &named;
    other.decode_cache = sample.decode_cache;
    // This keeps its entries there apart from those of the record's other images.
    other.stamp = Derive(other.stamp, std::hash<std::string>()(named.name));
    pipeline_.Inspect(other);
    ScaleOf(other, sample);
    other.zero_is_hole = !named.stated && LooksLikeDepth(other.info, sample.info);
    other.has_holes =
        named.role != Role::kPhoto && (!IsPicture(named.role) || other.info.no_data || other.zero_is_hole);
    return other;
  });
}

const Sampling& Job::SamplingFor(const Sample& target, const Sampling& of_step, bool nearest) {
  if (!target.has_holes && !nearest) return of_step;
  Sampling& sampling = samplings_.emplace_back(of_step);
  // A filter that overshoots would make values that were never measured.
  if (nearest || of_step.interpolation != Interpolation::kNearest) {
    sampling.interpolation = nearest ? Interpolation::kNearest : Interpolation::kBilinear;
  }
  sampling.rounds_once = nearest;
  if (target.has_holes) sampling.fill = {kHole};
  return sampling;
}

Plan Job::Replay(const Plan& plan, const Sample& target, bool nearest) {
  has_holes_ |= target.has_holes;
  const int scale = ScaleOf(target, plan.sample());
  Plan replay = pipeline_.Begin(target, nullptr);
  const auto sampling_for = [&](const Sampling& sampling) -> const Sampling& {
    if (scale > 1 && sampling.border == Border::kReflect) {
      Fail(ErrorKind::kBadArgument,
           "border=\"reflect\" mirrors about the centre of the last pixel, which is ",
           "elsewhere in a larger target; use border=\"symmetric\"");
    }
    return SamplingFor(target, sampling, nearest);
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
    const Sample& other = partners_.emplace_back(ReadNamed(partner.sample(), *target.named));
    if (ScaleOf(other, partner.sample()) != scale) {
      Fail(ErrorKind::kBadArgument, "images of different scales cannot be mixed");
    }
    return Replay(partner, other, nearest);
  };
  const auto cut_out = [&](const Cutout& cutout) {
    replay.CutOut(replay_partner(*cutout.partner), *cutout.stencil, cutout.partner->size());
  };
  const auto mix = [&](const Paste& paste) {
    Plan partner = replay_partner(*paste.partner);
    if (paste.opacity == 1) {
      replay.Cover(std::move(partner), paste.x * scale, paste.y * scale);
    } else if (target.has_holes || partner.sample().has_holes) {
      Fail(ErrorKind::kBadArgument,
           "MixUp would blend its values with others and with holes; use CutMix or Mosaic");
    } else {
      replay.Blend(std::move(partner), paste.opacity);
    }
  };
  const auto recolour = [&](const Effect& effect) {
    if (target.role() == Role::kPhoto) replay.Recolour(effect);
  };
  move(plan.sample().FromUpright());
  for (size_t i = 1; i < plan.actions().size(); ++i)
    Visit(plan.actions()[i], move, distort, mix, cut_out, recolour);
  return replay;
}

}  // namespace tfpicpac
