#include "ops/engine/pipeline.h"

#include <algorithm>

#include "ops/codecs/codec.h"
#include "ops/pixels/channels.h"
#include "ops/pixels/distorting.h"
#include "ops/pixels/fill.h"
#include "ops/pixels/overlay.h"
#include "ops/pixels/pointwise.h"
#include "ops/resample/resampling.h"

namespace tfpicpac {
namespace {

// Pixels. A thumbnail's colour changes from one to the next, so resampling a JPEG's chroma directly would
// stray from libjpeg's decode by over a level. Decoding so few exactly costs little.
constexpr int64_t kLargestThumbnail = 128 * 128;
constexpr int64_t kLargestSharedTiling = 2048 * 2048;

// Folds the warps from `next` on, and moves `next` past them.
Fold FoldWarps(Size input, ActionCursor& next, ActionCursor end, bool fuse) {
  Fold fold(input);
  fold.Add(std::get<Warp>(*next++));
  while (fuse && next != end && std::holds_alternative<Warp>(*next) && fold.Add(std::get<Warp>(*next)))
    ++next;
  return fold;
}

DecodeRequest Unite(DecodeRequest a, const DecodeRequest& b) {
  a.region = {std::min(a.region.x0, b.region.x0), std::min(a.region.y0, b.region.y0),
              std::max(a.region.x1, b.region.x1), std::max(a.region.y1, b.region.y1)};
  a.shrink = std::min(a.shrink, b.shrink);
  a.exact |= b.exact;
  return a;
}

// Queues a fold that only adds margins, which spares a normalised image a trip through memory as floats.
// Returns false for any other.
bool Pad(Canvas& canvas, const Fold& fold) {
  const Matrix& matrix = fold.matrix();
  if (!fold.copies() || fold.border() != Border::kConstant || !matrix.IsExact() || !matrix.KeepsAxes())
    return false;
  const Point first = matrix({0, 0}), last = matrix(canvas.size().corners()[2]);
  const bool inside =
      0 <= first.x && last.x <= fold.size().width && 0 <= first.y && last.y <= fold.size().height;
  if (!inside || first.x > last.x || first.y > last.y) return false;
  canvas = Mount(std::move(canvas), first.x, first.y, fold.size());
  for (const Outline& outline : fold.Outlines()) FillOutside(canvas, outline);
  return true;
}

void FinishResampling(Canvas& canvas, const Resampling& resampling) {
  if (resampling.overshoots() && !canvas.tone.eight_bit)
    MapValues(canvas, 0, canvas.channels(), Limit(canvas.tone));
  for (const Outline& outline : resampling.outlines()) FillOutside(canvas, outline);
}

}  // namespace

Pipeline::Pipeline(const Spec& spec)
    : shared_(spec["transforms"]),
      object_rules_(spec),
      channels_(spec["channels"].null() ? 0 : spec["channels"].Integer(1)),
      keep_bands_(spec["keep_bands"].Flag()),
      obey_opacity_(spec["obey_opacity"].Flag()),
      upright_(spec["orientation"].Choice<bool>({"stored", "upright"})),
      rescale_(!spec["value_range"].null()),
      rescale_photos_(spec["rescale_photos"].Flag()),
      white_(spec["white"].null() ? 0 : spec["white"].Number()),
      fuse_(!spec["unfused"].Flag()),
      max_pixels_(spec["max_pixels"].Integer(1, int64_t{1} << 40)) {
  for (const Spec& view : spec["views"].Items()) views_.emplace_back(view);
  if (views_.empty()) views_.emplace_back(Spec());
}

void Pipeline::Inspect(Sample& sample) const {
  sample.info = sample.array ? Probe(*sample.array, max_pixels_)
                             : ProbeForRegions(sample.image(), sample.parts.get(), max_pixels_);
  sample.exif_orientation = sample.info.orientation;
  if (!upright_ && !sample.named) sample.info.orientation = 1;
  if (!obey_opacity_) sample.info.white = 0;
  if (white_ > 0 && sample.role() == Role::kPhoto && sample.info.depth != Depth::kU8)
    sample.info.white = white_;
}

Plan Pipeline::Begin(const Sample& sample, Partners* partners) const {
  return {sample, Upright({sample.info.width, sample.info.height}, sample.info.orientation), max_pixels_,
          partners};
}

std::vector<Plan> Pipeline::Draw(const Sample& sample, uint64_t key, Partners* partners) const {
  RandomGenerator random(key);
  std::vector<Plan> plans;
  plans.reserve(views_.size());
  plans.push_back(Begin(sample, partners));
  shared_.Draw(plans[0], random);
  plans.resize(views_.size(), plans[0]);
  for (size_t view = 0; view < views_.size(); ++view) views_[view].Draw(plans[view], random);
  for (const Plan& plan : plans) {
    const auto [width, height] = plan.size();
    if (int64_t{width} * height > max_pixels_) CheckRegionSize(sample.info, width, height);
  }
  return plans;
}

std::vector<Canvas> Pipeline::Render(const std::vector<Plan>& plans, Arena& arena) const {
  const Sample& sample = plans[0].sample();
  std::vector<const Actions*> views;
  for (const Plan& plan : plans) views.push_back(&plan.actions());
  const auto pastes = [](const Actions* view) { return std::any_of(view->begin(), view->end(), IsPaste); };
  // The windows of a large image in tiles lie far apart, and what is between them would cost more than they
  // share.
  const bool is_large_tiling = (sample.info.format == Format::kTiff || sample.info.format == Format::kFast) &&
                               int64_t{sample.info.width} * sample.info.height > kLargestSharedTiling;
  if (!is_large_tiling && std::none_of(views.begin(), views.end(), pastes))
    return RenderAlone(sample, views, arena);
  std::vector<Canvas> canvases;
  for (const Actions* view : views) canvases.push_back(Render(sample, *view, arena));
  return canvases;
}

Canvas Pipeline::Render(const Sample& sample, const Actions& actions, Arena& arena) const {
  const std::optional<Collage> collage = PlanCollage(sample, actions, fuse_);
  if (!collage) return std::move(RenderAlone(sample, {&actions}, arena)[0]);
  Canvas canvas = Assemble(*collage, arena);
  RunActions(canvas, actions.begin() + collage->end, actions.end());
  return canvas;
}

Canvas Pipeline::Assemble(const Collage& collage, Arena& arena) const {
  std::optional<Canvas> canvas;
  for (const Cutting& cutting : collage.cuttings) {
    cutting.sample->WithErrorContext([&] {
      Canvas part = Render(*cutting.sample, cutting.actions, arena);
      const int x = cutting.place.x0, y = cutting.place.y0;
      if (canvas) return Overlay(*canvas, std::move(part), x, y, cutting.opacity, cutting.shown);
      canvas = Mount(std::move(part), x, y, collage.size);
    });
  }
  for (const Outline& outline : collage.outlines) FillOutside(*canvas, outline);
  return *std::move(canvas);
}

int Pipeline::ChannelsFor(const Sample& sample) const {
  if (sample.named && (sample.named->channels || !IsPicture(sample.role()))) return sample.named->channels;
  return keep_bands_ && HasBands(sample.info) ? 0 : channels_;
}

std::vector<Canvas> Pipeline::RenderAlone(const Sample& sample, const std::vector<const Actions*>& views,
                                          Arena& arena) const {
  const bool rescale = (rescale_ && IsPicture(sample.role())) ||
                       (rescale_photos_ && sample.role() == Role::kPhoto && IsDeepPhoto(sample.info));
  const ChannelMap channels(sample.info, ChannelsFor(sample), rescale);

  // Each plan's first fold says how much of the image it needs, and how finely.
  std::vector<std::pair<Resampling, ActionCursor>> openings;
  DecodeRequest request;
  for (const Actions* view : views) {
    ActionCursor next = view->begin();
    Resampling first(FoldWarps({sample.info.width, sample.info.height}, next, view->end(), fuse_));
    request = openings.empty() ? first.Request() : Unite(request, first.Request());
    openings.emplace_back(std::move(first), next);
  }
  if (sample.has_holes || int64_t{sample.info.width} * sample.info.height <= kLargestThumbnail) {
    request.exact = true;
    request.shrink = 1;
  }
  request.grey = channels.grey();
  Decoded decoded = sample.Decode(request, arena);
  // These come before resampling, which would mix hidden colours and markers into their neighbours.
  if (obey_opacity_ && sample.info.no_data && sample.role() == Role::kPhoto) {
    Pixels& pixels = decoded.layers[0].pixels;
    pixels = ReplaceNoData(pixels, *sample.info.no_data, 0, arena);
  }
  if (obey_opacity_ && sample.info.opacity != Opacity::kUnstated) {
    Pixels& pixels = decoded.layers[0].pixels;
    if (sample.info.opacity == Opacity::kPremultiplied)
      pixels = Unpremultiply(pixels, White(sample.info), arena);
    if (channels.drops_alpha()) pixels = LayOnWhite(pixels, White(sample.info), arena);
  }
  if (sample.has_holes) {
    Pixels& pixels = decoded.layers[0].pixels;
    pixels = MarkHoles(pixels, sample.info, sample.role(), sample.zero_is_hole, arena);
  }

  std::vector<Canvas> canvases;
  for (size_t view = 0; view < views.size(); ++view) {
    const auto& [first, next] = openings[view];
    Canvas canvas =
        channels.Begin(first.Run(decoded.layers, channels.Needed(decoded), arena), decoded.ycbcr, arena);
    if (sample.has_holes) canvas.tone.eight_bit = false;
    FinishResampling(canvas, first);
    RunActions(canvas, next, views[view]->end());
    canvases.push_back(std::move(canvas));
  }
  return canvases;
}

void Pipeline::RunActions(Canvas& canvas, ActionCursor next, ActionCursor end) const {
  const auto recolour = [&](const Effect& effect) {
    effect(canvas);
    ++next;
  };
  const auto mix = [](const Paste&) { Fail(ErrorKind::kBadArgument, "a paste was left out of its collage"); };
  const auto resample = [&](const Warp&) {
    const Fold fold = FoldWarps(canvas.size(), next, end, fuse_);
    if (!canvas.tone.eight_bit && Pad(canvas, fold)) return;
    const Resampling resampling(fold);
    std::vector<Layer> layers;
    for (const Pixels& plane : canvas.Settle()) layers.push_back({plane});
    canvas.Replace(resampling.Run(layers, canvas.channels(), canvas.arena()));
    FinishResampling(canvas, resampling);
  };
  const auto distort = [&](const Distortion& distortion) {
    Distort(canvas, distortion);
    ++next;
  };
  const auto cut_out = [&](const Cutout& cutout) {
    const Plan part = cutout.Cropped();
    part.sample().WithErrorContext(
        [&] { Overlay(canvas, Render(part.sample(), part.actions(), canvas.arena()), cutout.stencil); });
    ++next;
  };
  while (next != end) Visit(*next, recolour, mix, resample, distort, cut_out);
}

}  // namespace tfpicpac
