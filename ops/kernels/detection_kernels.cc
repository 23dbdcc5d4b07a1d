// The ops behind NMS, training targets and tiles.

#include "ops/kernels/kernel.h"
#include "ops/nms/on_arrays.h"
#include "ops/targets/target.h"
#include "ops/tiles/masks.h"
#include "ops/tiles/merge.h"
#include "ops/tiles/stitch.h"

namespace tfpicpac {
namespace {

// The call keeps its inputs alive.
template <typename T>
ArrayView<T> View(const Call& call, int index) {
  const Input input = call.input(index);
  return {input.values<T>(), input.shape()};
}

class NmsKernel : public Kernel {
 public:
  explicit NmsKernel(const Spec& spec)
      : format_(ShapeFormat(spec["format"].Integer(0, int(ShapeFormat::kRotated)))),
        decay_(Decay(spec["decay"].Integer(0, int(Decay::kGaussian)))),
        per_class_(spec["per_class"].Flag()) {}

  void Run(const Call& call) const override { call.SetOutputs(SuppressImage(Arrays(call), Options(call))); }

 protected:
  static NmsArrays Arrays(const Call& call) {
    const bool labelled = TF_NumInputs(call.context()) > 6;
    return {View<float>(call, 0), View<float>(call, 1),
            labelled ? std::optional(View<int32_t>(call, 2)) : std::nullopt};
  }

  NmsOptions Options(const Call& call) const {
    const int first = TF_NumInputs(call.context()) - 4;
    return {format_,
            call.input(first).scalar<float>("iou_threshold"),
            call.input(first + 1).scalar<float>("score_threshold"),
            call.input(first + 2).scalar<int32_t>("max_detections"),
            decay_,
            call.input(first + 3).scalar<float>("sigma")};
  }

  ShapeFormat format_;
  Decay decay_;
  bool per_class_;
};

class BatchedNmsKernel : public NmsKernel {
 public:
  using NmsKernel::NmsKernel;

  void Run(const Call& call) const override {
    call.SetOutputs(SuppressBatch(Arrays(call), Options(call), per_class_));
  }
};

const std::initializer_list<const char*> kNmsInputs = {
    "boxes: float",         "scores: float",          "labels: labelled * int32",
    "iou_threshold: float", "score_threshold: float", "max_detections: int32",
    "sigma: float"};

const Op<NmsKernel> kNms(
    {"TfpicpacNms", kNmsInputs, {"indices: int32", "confidence: float"}, {"labelled: int >= 0"}});

const Op<BatchedNmsKernel> kBatchedNms({"TfpicpacBatchedNms",
                                        kNmsInputs,
                                        {"kept: float", "confidence: float", "classes: int32",
                                         "counts: int32"},
                                        {"labelled: int >= 0"}});

class TopScoresKernel : public Kernel {
 public:
  explicit TopScoresKernel(const Spec&) {}

  void Run(const Call& call) const override {
    call.SetOutput(0, TopScores(View<float>(call, 0), call.input(1).scalar<int32_t>("k")));
  }
};

const Op<TopScoresKernel> kTopScores(
    {"TfpicpacTopScores", {"scores: float", "k: int32"}, {"indices: int32"}, {}});

class TargetKernel : public Kernel {
 public:
  explicit TargetKernel(const Spec& spec)
      : target_(MakeTarget(spec["target"])), format_(spec["box_format"]) {}

  void Run(const Call& call) const override {
    call.SetOutputs(
        target_.Encode({View<double>(call, 0), View<int32_t>(call, 1), View<bool>(call, 2)}, format_));
  }

 private:
  Target target_;
  BoxFormat format_;
};

const Op<TargetKernel> kTarget({"TfpicpacTarget",
                                {"geometry: double", "labels: int32", "crowd: bool"},
                                {"parts: types"},
                                {"types: list(type)"}});

class TileGridKernel : public Kernel {
 public:
  explicit TileGridKernel(const Spec&) {}

  void Run(const Call& call) const override {
    const Size image = ReadSize(View<int32_t>(call, 0), "the image"),
               window = ReadSize(View<int32_t>(call, 1), "window"),
               stride = ReadSize(View<int32_t>(call, 2), "stride");
    const std::vector<TileWindow> windows =
        TileGrid({image.height, window.height, stride.height}, {image.width, window.width, stride.width});
    Array positions = NewArray(DType::kInt32, {int64_t(windows.size()), 2});
    int32_t* row = positions.values<int32_t>();
    for (const TileWindow& each : windows) *row++ = each.y0, *row++ = each.x0;
    call.SetOutput(0, std::move(positions));
  }
};

const Op<TileGridKernel> kTileGrid(
    {"TfpicpacTileGrid", {"image_size: int32", "window: int32", "stride: int32"}, {"positions: int32"}, {}});

TilePlaces Places(const Call& call, int first) {
  return {View<int32_t>(call, first), ReadSize(View<int32_t>(call, first + 1), "image_size"),
          ReadSize(View<int32_t>(call, first + 2), "window")};
}

// Gives its first two inputs back with the tiles added. Empty ones start a new result.
class StitchKernel : public Kernel {
 public:
  explicit StitchKernel(const Spec& spec)
      : weights_(spec["gaussian"].Flag() ? TileWeights::kGaussian : TileWeights::kMean),
        may_be_cropped_(spec["may_be_cropped"].Flag()) {}

  void Run(const Call& call) const override {
    const TileBatch batch{View<float>(call, 2), Places(call, 3), may_be_cropped_};
    const Shape shape = batch.ResultShape();
    float* mean = Continue(call, 0, shape);
    batch.AddTo(mean, Continue(call, 1, {shape[0], shape[1]}), weights_);
  }

 private:
  // Makes an input the output of the same index. If nothing else holds it, as in a loop, it is not copied.
  static float* Continue(const Call& call, int index, const Shape& shape) {
    const size_t count = Array{DType::kFloat32, shape, {}, {}}.bytes() / sizeof(float);
    const Status status;
    int forwarded = -1;
    TF_Tensor* tensor = TF_ForwardInputOrAllocateOutput(call.context(), &index, 1, index, shape.data(),
                                                        shape.size(), &forwarded, status.get());
    if (!status.ok()) throw std::bad_alloc();
    float* values = const_cast<float*>(Input(tensor).values<float>());
    if (forwarded >= 0) return values;
    const Input before = call.input(index);
    if (before.count() && before.shape() != shape) {
      Fail(ErrorKind::kBadArgument, "these tiles make a result of shape ", Tuple(shape),
           ", but the earlier ones ", Tuple(before.shape()));
    }
    before.count() ? std::copy_n(before.values<float>(), count, values) : std::fill_n(values, count, 0.f);
    return values;
  }

  TileWeights weights_;
  bool may_be_cropped_;
};

const Op<StitchKernel> kStitch({"TfpicpacStitch",
                                {"mean: float", "weight: float", "tiles: float", "positions: int32",
                                 "image_size: int32", "window: int32"},
                                {"new_mean: float", "new_weight: float"},
                                {}});

class MaskSpansKernel : public Kernel {
 public:
  explicit MaskSpansKernel(const Spec& spec) : reading_(spec) {}

  void Run(const Call& call) const override {
    call.SetOutputs(FindMaskSpans(View<float>(call, 0), View<float>(call, 1), View<int32_t>(call, 2),
                                  Places(call, 3), reading_));
  }

 private:
  MaskReading reading_;
};

const Op<MaskSpansKernel> kMaskSpans({"TfpicpacMaskSpans",
                                      {"masks: float", "boxes: float", "labels: int32", "positions: int32",
                                       "image_size: int32", "window: int32"},
                                      {"spans: int32", "counts: int32"},
                                      {}});

class MergeKernel : public Kernel {
 public:
  explicit MergeKernel(const Spec& spec) : options_(spec) {}

  void Run(const Call& call) const override {
    TileDetections detections{View<float>(call, 0), View<float>(call, 1), View<int32_t>(call, 2),
                              Places(call, 3)};
    if (TF_NumInputs(call.context()) > 6) {
      detections.keypoints = View<float>(call, 6);
      detections.spans = View<int32_t>(call, 7);
      detections.span_counts = View<int32_t>(call, 8);
    }
    std::vector<Array> results = MergeDetections(detections, options_);
    results.resize(TF_NumOutputs(call.context()));
    call.SetOutputs(std::move(results));
  }

 private:
  MergeOptions options_;
};

const Op<MergeKernel> kMerge({"TfpicpacMergeObjects",
                              {"boxes: float", "scores: float", "labels: int32", "positions: int32",
                               "image_size: int32", "window: int32", "keypoints: float", "spans: int32",
                               "span_counts: int32"},
                              {"merged: float", "confidence: float", "classes: int32", "indices: int32",
                               "points: float", "masks: uint8"},
                              {}});

// Models that the first release saved hold this op, and an op's inputs cannot change.
const Op<MergeKernel> kMergeBoxes({"TfpicpacMergeDetections",
                                   {"boxes: float", "scores: float", "labels: int32", "positions: int32",
                                    "image_size: int32", "window: int32"},
                                   {"merged: float", "confidence: float", "classes: int32"},
                                   {}});

}  // namespace
}  // namespace tfpicpac
