// Steps that append dense training targets, made from a facet's shapes.

#include "ops/common/error.h"
#include "ops/loaders/picpac/step.h"
#include "ops/targets/dense.h"

namespace tfpicpac::picpac {
namespace {

class GridStep : public Step {
 protected:
  explicit GridStep(const Spec& spec)
      : index_(spec["index"].Integer(-1)), stride_(spec["downsize"].Integer(1)) {}

  CellGrid GridFor(Size size) const {
    if (size.width % stride_ || size.height % stride_) {
      Fail(ErrorKind::kBadArgument, "`downsize` is ", stride_,
           ", which does not divide the image's width of ", size.width, " and height of ", size.height,
           "; clip with \"round\": ", stride_, " first");
    }
    return {size.height / stride_, size.width / stride_, stride_};
  }

  static Pixels NewMap(Work& work, CellGrid grid, int channels) {
    if (grid.cells() * channels > size_t(kDefaultMaxPixels)) {
      Fail(ErrorKind::kBadArgument, "a map would have over ", kDefaultMaxPixels, " values; raise `downsize`");
    }
    return Pixels::Allocate(work.arena, grid.columns, grid.rows, channels, Depth::kF32);
  }

  static void Append(Work& work, std::initializer_list<Pixels> maps) {
    for (const Pixels& map : maps) {
      work.facets.push_back(Facet::Of(FacetKind::kLabel, Image::FromPixels(map, work.arena)));
    }
  }

  int index_, stride_;
};

class Anchors : public GridStep {
 public:
  explicit Anchors(const Spec& spec) : GridStep(spec) {
    options_.kind = spec["kind"].Choice<DenseKind>({"point", "circle", "box"});
    options_.lower = spec["lower_th"].Number();
    options_.upper = spec["upper_th"].Number();
    options_.weighted = spec["weighted"].Flag();
    options_.params_default = spec["params_default"].Number();
    options_.priors = ParsePriors(spec["priors"]);
  }

  void Apply(Work& work, Generator) const override {
    const Annotation& annotation = work.AnnotationAt(index_);
    const CellGrid grid = GridFor(annotation.size);
    std::vector<Box> bounds;
    for (const Shape& shape : annotation.shapes) {
      if (options_.kind == DenseKind::kPoint && shape.controls.size() != 1) {
        Fail(ErrorKind::kBadData, "shape ", bounds.size() + 1,
             " is no point; use anchors.dense.circle or .box");
      }
      // A box must hold an arect's corners. A circle only matches the area, which those would overstate.
      bounds.push_back(options_.kind == DenseKind::kBox ? shape.Bounds() : shape.ControlBounds());
    }
    const int count = options_.per_cell();
    const Pixels anchors = NewMap(work, grid, count), weights = NewMap(work, grid, count);
    const Pixels params = NewMap(work, grid, count * options_.params()),
                 param_weights = NewMap(work, grid, count);
    DrawDenseAnchors(
        options_, grid, bounds,
        {anchors.Row<float>(0), weights.Row<float>(0), params.Row<float>(0), param_weights.Row<float>(0)});
    Append(work, {anchors, weights, params, param_weights});
  }

 private:
  DenseAnchors options_;
};

class Keypoints : public GridStep {
 public:
  explicit Keypoints(const Spec& spec)
      : GridStep(spec), classes_(spec["classes"].Integer(1)), radius_(spec["radius"].Number()) {}

  void Apply(Work& work, Generator) const override {
    const Annotation& annotation = work.AnnotationAt(index_);
    const CellGrid grid = GridFor(annotation.size);
    std::vector<ClassPoint> points;
    for (const Shape& shape : annotation.shapes) {
      if (!(shape.label[0] >= 1 && shape.label[0] < classes_ + 1)) {
        Fail(ErrorKind::kBadData, "a shape has the label ", shape.label[0],
             ", but labels run from 1 to `classes`, ", "which is ", classes_);
      }
      for (const Control p : shape.controls)
        points.push_back({p.x, p.y, static_cast<int>(shape.label[0]) - 1});
    }
    const Pixels mask = NewMap(work, grid, classes_), offsets = NewMap(work, grid, 2 * classes_);
    DrawKeypointMaps(grid, classes_, radius_, points, mask.Row<float>(0), offsets.Row<float>(0));
    Append(work, {mask, offsets});
  }

 private:
  int classes_;
  float radius_;
};

const StepType kTargetSteps[] = {{"anchors", Make<Anchors>}, {"keypoints.basic", Make<Keypoints>}};

}  // namespace
}  // namespace tfpicpac::picpac
