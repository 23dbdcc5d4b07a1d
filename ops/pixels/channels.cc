#include "ops/pixels/channels.h"

#include "ops/common/error.h"
#include "ops/pixels/adjust.h"
#include "ops/pixels/pointwise.h"

namespace tfpicpac {
namespace {

void CopyChannel(Canvas& canvas, int from, int to) {
  if (from != to) canvas.Then([=](const Row& row) { std::copy_n(row[from], row.padded, row[to]); });
}

}  // namespace

ChannelMap::ChannelMap(const ImageInfo& info, int wanted, bool rescale)
    : info_(info), rescale_(rescale), channels_(wanted ? wanted : info.channels) {
  const int stored = info.channels - info.alpha;
  const bool as_stored = channels_ == info.channels;
  if (!as_stored && ((stored != 1 && stored != 3) || channels_ > 4)) {
    Fail(ErrorKind::kBadArgument, "the image has ", info.channels, " channels, which cannot become ",
         channels_, "; pass channels=None to keep them as they are");
  }
  alpha_ = as_stored ? info.alpha : channels_ % 2 == 0;
  colours_ = channels_ - alpha_;
}

int ChannelMap::Needed(const Decoded& decoded) const {
  int available = 0;
  for (const Layer& layer : decoded.layers) available += layer.pixels.channels;
  if (decoded.ycbcr && colours_ == 1) return 1;
  return available - drops_alpha();
}

Canvas ChannelMap::Begin(Planes planes, bool ycbcr, Arena& arena) const {
  const bool has_alpha = info_.alpha && alpha_;
  const int has_colours = static_cast<int>(planes.size()) - has_alpha;
  Tone tone;
  tone.white = White(info_);
  tone.bounded = info_.depth == Depth::kU8 || info_.depth == Depth::kU16 || info_.white;
  tone.eight_bit = info_.depth == Depth::kU8;
  tone.colours = colours_;
  Canvas canvas(std::move(planes), channels_, tone, arena);

  if (ycbcr && has_colours == 3) canvas.ThenConvertYcbcr();
  if (has_colours > colours_) MapColours(canvas, [](float& r, float& g, float& b) { r = Luma(r, g, b); });
  if (has_alpha) CopyChannel(canvas, has_colours, colours_);
  for (int c = has_colours; c < colours_; ++c) CopyChannel(canvas, 0, c);
  if (alpha_ && !has_alpha)
    MapValues(canvas, colours_, channels_, [white = tone.white](float) { return white; });
  if (rescale_ && !tone.eight_bit) {
    Rescale(canvas, 255 / tone.white, 0);
    tone.white = 255;
    canvas.tone = tone;
  }
  return canvas;
}

}  // namespace tfpicpac
