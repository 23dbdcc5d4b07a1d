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
        channels_(output["channels"].null() ? 0 : output["channels"].Integer(1)) {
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
    const Depth depth = sample.info.depth;
    const bool fits = type_ == DType::kUint8    ? depth == Depth::kU8
                      : type_ == DType::kUint16 ? depth == Depth::kU8 || depth == Depth::kU16
                                                : true;
    if (!fits && !range_) {
      Fail(ErrorKind::kBadArgument, "the image holds ", Name(depth), " values, which dtype would clip; ",
           "pass dtype=\"float32\" to keep them, or value_range=(0, 255) to scale them");
    }
    const std::vector<std::string>& usual = sample.is_target ? target_depths_ : depths_;
    if (!usual.empty() && std::find(usual.begin(), usual.end(), Name(depth)) == usual.end()) {
      Fail(ErrorKind::kBadArgument, "it holds ", Name(depth), " values but others hold ", usual[0],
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
  std::optional<Range> range_;
  // The types that share the dataset's scale of values; none where any will do.
  std::vector<std::string> depths_, target_depths_;
};

const OutputKind kImages("images", [](const Spec& output, const Spec& all) -> Output {
  return ImageOutput(output, all);
});

}  // namespace
}  // namespace tfpicpac
