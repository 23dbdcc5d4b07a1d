// Writes finished images straight into the batch: the samples' own, or with the option `named`, others.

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
    if (!output["named"].null()) named_.emplace(output["named"]);
    const Role role = named_ ? named_->role : Role::kPhoto;
    if (!IsPicture(role)) range_.reset();
    if (role != Role::kPhoto) rescale_photos_ = has_white_level_ = unknown_scale_ = false;
    for (const Spec& name : (role == Role::kPhoto ? all : output)["depths"].Items())
      depths_.push_back(name.String());
  }

  void operator()(Job& job, Stack& stack, int64_t index) const {
    // Reading the header and drawing are no part of writing, and their errors are not the named image's.
    job.plan(view_);
    if (!named_) return Write(job, stack, index);
    const auto naming = [&](const Error& error) {
      return Error(error.kind(), Concat("its ", Title(named_->name), ": ", error.what()));
    };
    try {
      Write(job.For(*named_), stack, index);
    } catch (const PartnerError& error) {
      throw PartnerError(naming(error), error.position);
    } catch (const Error& error) {
      throw naming(error);
    }
  }

 private:
  void Write(Job& job, Stack& stack, int64_t index) const {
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

  void CheckDepth(const Sample& sample) const {
    if (rescale_photos_ && IsDeepPhoto(sample.info)) return;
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
    const std::string scale = has_white_level_ ? Name(depth) : ScaleName(sample.info);
    if (!depths_.empty() && std::find(depths_.begin(), depths_.end(), scale) == depths_.end()) {
      Fail(ErrorKind::kBadArgument, "it holds ", scale, " values but others hold ", depths_[0],
           IsPicture(sample.role())
               ? ", so white would have two values; pass value_range=(0, 255) to put all on one scale"
               : ", so their units may differ; store them all in one type and unit");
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
    if (sample.role() != Role::kPhoto) {
      Fail(ErrorKind::kBadArgument, "it has ", canvas.channels(), " channels, not ", channels_,
           sample.role() == Role::kTarget
               ? Concat("; pass target_channels=", canvas.channels(), " to keep them all")
           : sample.role() == Role::kDepth ? "; store the depths themselves, and not a picture of them"
                                           : "; give every record the same number");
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
  std::vector<std::string> depths_;
  std::optional<NamedImage> named_;
};

const OutputKind kImages("images", [](const Spec& output, const Spec& all) -> Output {
  return ImageOutput(output, all);
});

}  // namespace
}  // namespace tfpicpac
