#include "ops/loaders/retinanet/batch.h"

#include "ops/common/error.h"

namespace tfpicpac::retinanet {
namespace {

constexpr size_t kMostAssigners = 16;

}  // namespace

std::array<int, 5> LevelCells(int length) {
  // The last two come from unpadded 3x3 convolutions of stride 2.
  const int fourth = (length / 32 - 3) / 2 + 1;
  return {length / 8, length / 16, length / 32, fourth, (fourth - 3) / 2 + 1};
}

Batcher::Batcher(const Spec& spec) : delivery_(spec["images"]), classes_(spec["classes"].Integer(1)) {
  for (int i = 0; i < 5; ++i) {
    levels_[i].stride = spec["strides"][i].Number();
    levels_[i].size = spec["scales"][i].Number();
    levels_[i].ratios = spec["ratios"].Numbers<double>();
    levels_[i].scales = spec["octaves"].Numbers<double>();
  }
  for (int i = 0; i < 4 && !spec["offsets_mean"].null(); ++i) {
    offsets_mean_.push_back(spec["offsets_mean"][i].Number());
    offsets_std_.push_back(spec["offsets_std"][i].Number());
  }
}

std::shared_ptr<const Assigner> Batcher::AssignerFor(Size size) const {
  const std::lock_guard lock(mutex_);
  if (assigners_.size() > kMostAssigners) assigners_.clear();
  auto& assigner = assigners_[{size.width, size.height}];
  if (assigner) return assigner;
  std::vector<Box> anchors;
  for (size_t i = 0; i < levels_.size(); ++i) {
    PyramidLevel level = levels_[i];
    level.rows = LevelCells(size.height)[i], level.columns = LevelCells(size.width)[i];
    AddAnchors(level, anchors);
  }
  return assigner = std::make_shared<Assigner>(std::move(anchors), MatchRules());
}

void Batcher::WriteTargets(const Assigner& assigner, const Labelled& example, int32_t* indicators,
                           int32_t* classes, float* offsets) const {
  for (const int64_t id : example.class_ids) {
    if (id >= 1 && id <= classes_) continue;
    Fail(ErrorKind::kBadArgument, example.name, " has the class id ", id, ", but ids run from 1 to ",
         classes_, "; check num_object_classes");
  }
  const size_t count = assigner.anchors().size();
  int32_t* matches = indicators;
  assigner.Match(example.boxes, {}, matches);
  assigner.WriteOffsets(example.boxes, matches, {1, 1, 1, 1}, offsets);
  std::fill_n(classes, count * classes_, 0);
  for (size_t i = 0; i < count; ++i) {
    if (matches[i] >= 0) classes[i * classes_ + example.class_ids.at(matches[i]) - 1] = 1;
    indicators[i] = matches[i] >= 0 ? 1 : matches[i] == kIgnored ? 0 : -1;
  }
  for (size_t i = 0; i < count && !offsets_mean_.empty(); ++i, offsets += 4) {
    for (int k = 0; k < 4; ++k) offsets[k] = (offsets[k] - offsets_mean_[k]) / offsets_std_[k];
  }
}

std::vector<Array> Batcher::Run(const std::vector<Labelled>& examples) const {
  Size size;
  for (const Labelled& example : examples) {
    size = {std::max(size.width, example.image.width), std::max(size.height, example.image.height)};
  }
  const auto assigner = AssignerFor(size);
  const int64_t count = examples.size(), anchors = assigner->anchors().size();
  const std::vector<Array> arrays{
      Array::Allocate(DType::kFloat32, {count, size.height, size.width, 3}, *buffers_),
      Array::Allocate(DType::kInt32, {count, anchors}, *buffers_),
      Array::Allocate(DType::kInt32, {count, anchors, classes_}, *buffers_),
      Array::Allocate(DType::kFloat32, {count, anchors, 4}, *buffers_),
  };
  Arena arena;
  for (int64_t i = 0; i < count; ++i) {
    delivery_.Write(examples[i].image, size, arrays[0].values<float>() + i * size.height * size.width * 3,
                    arena);
    WriteTargets(*assigner, examples[i], arrays[1].values<int32_t>() + i * anchors,
                 arrays[2].values<int32_t>() + i * anchors * classes_,
                 arrays[3].values<float>() + i * anchors * 4);
  }
  return arrays;
}

}  // namespace tfpicpac::retinanet
