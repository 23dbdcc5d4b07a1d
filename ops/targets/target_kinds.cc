// Each kind of target: its options, its parts, and what draws them.

#include <cmath>

#include "ops/targets/assigner.h"
#include "ops/targets/dense.h"
#include "ops/targets/heatmaps.h"
#include "ops/targets/target.h"

namespace tfpicpac {
namespace {

constexpr DType kFloat = DType::kFloat32;

float* Floats(void* array) { return static_cast<float*>(array); }

CellGrid GridOf(const Spec& spec, Size image) {
  const int stride = spec["stride"].Integer(1, 1 << 20);
  return {(image.height + stride - 1) / stride, (image.width + stride - 1) / stride, stride};
}

void RequireClass(int32_t label, int classes) {
  if (label < classes) return;
  Fail(ErrorKind::kBadArgument, "an object has the label ", label, ", but num_classes is ", classes);
}

std::vector<Box> ReadAnchors(const Spec& spec, Size image) {
  std::vector<Box> anchors;
  for (const Spec& row : spec["boxes"].Items()) {
    anchors.push_back({row[1].Number(), row[0].Number(), row[3].Number(), row[2].Number()});
  }
  for (int level = 0; level < int(spec["strides"].Items().size()); ++level) {
    const double stride = spec["strides"][level].Number();
    const auto cells = [&](int axis, int side) -> int {
      if (!spec["grids"].null()) return spec["grids"][level][axis].Integer();
      return std::fmin(std::ceil(side / stride), INT32_MAX);
    };
    AddAnchors({cells(0, image.height), cells(1, image.width), stride, spec["sizes"][level].Number(),
                spec["ratios"].Numbers<double>(), spec["scales"].Numbers<double>(), spec["shift"].Number()},
               anchors);
  }
  return anchors;
}

void Anchors(const Spec& spec, Target& target) {
  const Force force = spec["force"].null()                           ? Force::kNone
                      : spec["force"].Choice<bool>({"ties", "best"}) ? Force::kBest
                                                                     : Force::kTies;
  const auto assigner =
      std::make_shared<Assigner>(ReadAnchors(spec, target.image),
                                 MatchRules{spec["negative_iou"].Number(), spec["positive_iou"].Number(),
                                            force, spec["crowd_overlap"].Number()});
  const Spec& listed = spec["offset_units"];
  const Offsets units{listed[0].Number(), listed[1].Number(), listed[2].Number(), listed[3].Number()};
  const int64_t count = assigner->anchors().size();
  target.parts = {{"labels", DType::kInt32, {count}}, {"offsets", kFloat, {count, 4}}};
  target.write = [=](const Truth& truth, void* const* arrays) {
    int32_t* labels = static_cast<int32_t*>(arrays[0]);
    assigner->Match(truth.boxes, truth.ignored, labels);
    assigner->WriteOffsets(truth.boxes, labels, units, Floats(arrays[1]));
    ForEachMatch(labels, count, [&](size_t i) { labels[i] = truth.labels[labels[i]]; });
  };
}

void CenterHeatmaps(const Spec& spec, Target& target) {
  const CellGrid grid = GridOf(spec, target.image);
  const int classes = spec["num_classes"].Integer(1);
  const Shape plane{grid.rows, grid.columns};
  target.parts = {{"heatmaps", kFloat, Joined(plane, {classes})},
                  {"heatmap_weights", kFloat, plane},
                  {"sizes", kFloat, Joined(plane, {2})},
                  {"offsets", kFloat, Joined(plane, {2})},
                  {"box_weights", kFloat, plane}};
  target.write = [=, spread = spec["spread"].Number()](const Truth& truth, void* const* arrays) {
    for (const int32_t label : truth.labels) RequireClass(label, classes);
    DrawCenters(
        grid, classes, spread, truth.boxes, truth.labels, truth.ignored,
        {Floats(arrays[0]), Floats(arrays[1]), Floats(arrays[2]), Floats(arrays[3]), Floats(arrays[4])});
  };
}

void Dense(const Spec& spec, Target& target) {
  const CellGrid grid = GridOf(spec, target.image);
  const DenseAnchors options{spec["shape"].Choice<DenseKind>({"point", "circle", "box"}),
                             float(spec["lower"].Number()),
                             float(spec["upper"].Number()),
                             spec["weighted"].Flag(),
                             float(spec["params_default"].Number()),
                             ParsePriors(spec["priors"])};
  const Shape each{grid.rows, grid.columns, options.per_cell()};
  target.parts = {{"anchors", kFloat, each},
                  {"anchor_weights", kFloat, each},
                  {"params", kFloat, {grid.rows, grid.columns, options.per_cell() * options.params()}},
                  {"param_weights", kFloat, each}};
  target.write = [=](const Truth& truth, void* const* arrays) {
    std::vector<Box> shapes = truth.boxes;
    // A stored point's box is a disc, whose centre moves when the image's edge clips it.
    for (size_t i = 0; i < truth.keypoints.size() && options.kind == DenseKind::kPoint; ++i) {
      if (truth.keypoints[i].size() != 1) continue;
      const auto [x, y, visibility] = truth.keypoints[i][0];
      shapes[i] = visibility ? Box{x, y, x, y} : Box{NAN, NAN, NAN, NAN};
    }
    DrawDenseAnchors(options, grid, shapes,
                     {Floats(arrays[0]), Floats(arrays[1]), Floats(arrays[2]), Floats(arrays[3])});
  };
}

// Keypoint k of an object goes to channel label * num_keypoints + k, or to channel k without num_classes.
class KeypointChannels {
 public:
  explicit KeypointChannels(const Spec& spec)
      : keypoints_(spec["num_keypoints"].Integer(1, 1 << 14)),
        classes_(spec["num_classes"].null() ? 0 : spec["num_classes"].Integer(1, 1 << 14)) {}

  int count() const { return keypoints_ * std::max(classes_, 1); }

  std::vector<ClassPoint> Points(const Truth& truth) const {
    std::vector<ClassPoint> points;
    for (size_t i = 0; i < truth.keypoints.size(); ++i) {
      const std::vector<Keypoint>& list = truth.keypoints[i];
      if (list.empty()) continue;
      if (int(list.size()) != keypoints_) {
        Fail(ErrorKind::kBadArgument, "an object has ", list.size(), " keypoints, but num_keypoints is ",
             keypoints_);
      }
      if (classes_) RequireClass(truth.labels[i], classes_);
      for (int k = 0; k < keypoints_; ++k) {
        const ClassPoint point{float(list[k].x), float(list[k].y),
                               (classes_ ? truth.labels[i] * keypoints_ : 0) + k};
        if (list[k].visibility && std::isfinite(point.x + point.y)) points.push_back(point);
      }
    }
    return points;
  }

 private:
  int keypoints_, classes_;
};

void KeypointHeatmaps(const Spec& spec, Target& target) {
  const CellGrid grid = GridOf(spec, target.image);
  const KeypointChannels channels(spec);
  target.of_keypoints = true;
  target.parts = {{"heatmaps", kFloat, {grid.rows, grid.columns, channels.count()}},
                  {"weights", kFloat, {channels.count()}}};
  target.write = [=, sigma = spec["sigma"].Number() * grid.stride](const Truth& truth, void* const* arrays) {
    float *heatmaps = Floats(arrays[0]), *weights = Floats(arrays[1]);
    std::fill_n(heatmaps, grid.cells() * channels.count(), 0.f);
    std::fill_n(weights, channels.count(), 0.f);
    for (const ClassPoint& point : channels.Points(truth)) {
      DrawGaussian({grid, heatmaps + point.label, channels.count()}, {point.x, point.y}, {sigma, sigma});
      weights[point.label] = 1;
    }
  };
}

void KeypointMaps(const Spec& spec, Target& target) {
  const CellGrid grid = GridOf(spec, target.image);
  const KeypointChannels channels(spec);
  target.of_keypoints = true;
  target.parts = {{"mask", kFloat, {grid.rows, grid.columns, channels.count()}},
                  {"offsets", kFloat, {grid.rows, grid.columns, 2 * channels.count()}}};
  target.write = [=, radius = spec["radius"].Number()](const Truth& truth, void* const* arrays) {
    DrawKeypointMaps(grid, channels.count(), radius, channels.Points(truth), Floats(arrays[0]),
                     Floats(arrays[1]));
  };
}

}  // namespace

Target MakeTarget(const Spec& spec) {
  const Spec& size = spec["image_size"];
  return MakeTargetFor(spec, {int(size[1].Integer(1, 1 << 20)), int(size[0].Integer(1, 1 << 20))});
}

Target MakeTargetFor(const Spec& spec, Size image) {
  constexpr void (*kKinds[])(const Spec&, Target&) = {Anchors, CenterHeatmaps, Dense, KeypointHeatmaps,
                                                      KeypointMaps};
  Target target;
  target.image = image;
  kKinds[spec["type"].Choice<int>(
      {"Anchors", "CenterHeatmaps", "DenseAnchors", "KeypointHeatmaps", "KeypointMaps"})](spec, target);
  return target;
}

}  // namespace tfpicpac
