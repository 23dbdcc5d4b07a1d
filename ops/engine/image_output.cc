// Writes finished images straight into the batch.

#include <algorithm>
#include <string>

#include "ops/common/error.h"
#include "ops/common/stage_clock.h"
#include "ops/engine/output.h"
#include "ops/pixels/adjust.h"

namespace tfpicpac {
namespace {

class ImageOutput {
 public:
  ImageOutput(const Spec& output, const Spec& all)
      : view_(output["view"].Integer()),
        type_(ParseDType(output["dtype"])),
        channels_first_(output["channels_first"].Flag()),
        size_(ParseSize(output["size"])),
        channels_(output["channels"].null() ? 0 : output["channels"].Integer(1)),
        rescale_photos_(all["rescale_photos"].Flag()),
        has_white_level_(!all["white"].null()),
        unknown_scale_(all["unknown_scale"].Flag()) {
    if (type_ > DType::kFloat32) RequireType(output, DType::kFloat32);
    if (!all["value_range"].null()) range_ = ParseRange(all["value_range"]);
    for (const Spec& name : all["depths"].Items()) depths_.push_back(name.String());
    for (const Spec& name : all["target_depths"].Items()) target_depths_.push_back(name.String());
  }

  void operator()(Job& job, Stack& stack, int64_t index) const {
    job.plan(view_);  // reading the header and drawing are no part of the stage below
    const InStage stage(Stage::kColour);
    Canvas canvas = job.TakeCanvas(view_);
    CheckDepth(job.sample());
    CheckShape(canvas, job.sample());
    if (range_ && !canvas.tone.normalized && (range_->low != 0 || range_->high != 255)) {
      Rescale(canvas, (range_->high - range_->low) / 255, range_->low);
    }
    const auto [width, height] = canvas.size();
    const int channels = canvas.channels();
    void* to =
        stack.Slot(index, channels_first_ ? Shape{channels, height, width} : Shape{height, width, channels});
    channels_first_ || channels == 1 ? canvas.WritePlanes(type_, to) : canvas.WriteInterleaved(type_, to);
  }

 private:
  void CheckDepth(const Sample& sample) const {
    if (rescale_photos_ && !sample.is_target && IsDeepPhoto(sample.info)) return;
    if (unknown_scale_ && IsDeepPicture(sample.info)) {
      Fail(ErrorKind::kBadArgument,
           "it has more than 8 bits, and without a dataset tfpicpac cannot tell which scale the ",
           "model takes; for 0 to 255 pass value_range=(0, 255), and for the values as stored start the ",
           "transforms with T.WhiteLevel, such as T.WhiteLevel(65535)");
    }
    const Depth depth = sample.info.depth;
    const bool fits = type_ == DType::kUint8    ? depth == Depth::kU8
                      : type_ == DType::kUint16 ? depth == Depth::kU8 || depth == Depth::kU16
                                                : true;
    if (!fits && !range_) {
      Fail(ErrorKind::kBadArgument, "the image holds ", Name(depth), " values, which dtype would clip; ",
           "pass dtype=\"float32\" to keep them, or value_range=(0, 255) to scale them");
    }
    const std::vector<std::string>& usual = sample.is_target ? target_depths_ : depths_;
    const std::string scale = has_white_level_ && !sample.is_target ? Name(depth) : ScaleName(sample.info);
    if (!usual.empty() && std::find(usual.begin(), usual.end(), scale) == usual.end()) {
      Fail(ErrorKind::kBadArgument, "it holds ", scale, " values but others hold ", usual[0],
           ", so white would have two values; pass value_range=(0, 255) to put all on one scale");
    }
  }

  void CheckShape(const Canvas& canvas, const Sample& sample) const {
    if (size_.width && canvas.size() != size_) {
      Fail(ErrorKind::kBadArgument, "it comes out as ", canvas.size().height, "x", canvas.size().width,
           " but others as ", size_.height, "x", size_.width,
           ", and a batch needs one size; end the transforms with ",
           "one that fixes it, such as Resize((height, width)), or pass batch_size=1");
    }
    if (!channels_ || canvas.channels() == channels_) return;
    if (sample.is_target) {
      Fail(ErrorKind::kBadArgument, "it has ", canvas.channels(), " channels, not ", channels_,
           "; pass target_channels=", canvas.channels(), " to keep them all");
    }
    Fail(ErrorKind::kBadArgument, "it has ", canvas.channels(), " channels, not ", channels_,
         "; pass channels=3 for RGB, or channels=", std::max(channels_, canvas.channels()),
         " to keep every band");
  }

  int view_;
  DType type_;
  bool channels_first_;
  // What the dataset has promised; 0 where it may vary.
  Size size_;
  int channels_;
  bool rescale_photos_, has_white_level_;  // see Pipeline
  bool unknown_scale_;  // whether there is no dataset to say what a deep picture's scale should be
  std::optional<Range> range_;
  // The names of the scales that may stand beside each other; none where any will do.
  std::vector<std::string> depths_, target_depths_;
};

const OutputKind kImages("images", [](const Spec& output, const Spec& all) -> Output {
  return ImageOutput(output, all);
});

}  // namespace
}  // namespace tfpicpac
