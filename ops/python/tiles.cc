// tfpicpac._core.tiles. Sizes are (height, width), and windows are rows of (y0, x0, y1, x1).
#include "ops/python/arrays.h"
#include "ops/tiles/grid.h"
#include "ops/tiles/masks.h"
#include "ops/tiles/merge.h"
#include "ops/tiles/stitch.h"

namespace tfpicpac {
namespace {

using namespace py::literals;
using Pair = std::array<int32_t, 2>;
using InPlace = py::array_t<float, py::array::c_style>;

py::array Grid(Pair size, Pair window, Pair stride) {
  const std::vector<TileWindow> windows =
      TileGrid({size[0], window[0], stride[0]}, {size[1], window[1], stride[1]});
  return py::array_t<int32_t>({windows.size(), size_t{4}}, &windows[0].y0);
}

// `mean` is [height, width, channels] and `weight` [height, width], both zero at first. A pixel that no tile
// has covered still has weight 0.
void Add(InPlace mean, InPlace weight, const Contiguous<float>& tile, int32_t y, int32_t x, bool gaussian) {
  if (mean.ndim() != 3 || weight.ndim() != 2 || !std::equal(mean.shape(), mean.shape() + 2, weight.shape()) ||
      tile.ndim() != 3 || tile.shape(2) != mean.shape(2)) {
    Fail(ErrorKind::kBadArgument, "a tile of shape ", ShapeText(tile), " does not fit a result of shape ",
         ShapeText(mean), " with weights of shape ", ShapeText(weight));
  }
  const Stitching result{mean.mutable_data(), weight.mutable_data(), mean.shape(0), mean.shape(1),
                         mean.shape(2)};
  const GilReleased unlocked;
  AddTile(result, {tile.data(), y, x, tile.shape(0), tile.shape(1)},
          gaussian ? TileWeights::kGaussian : TileWeights::kMean);
}

using Integers = Contiguous<int32_t>;

TilePlaces Places(const Integers& positions, const Integers& size, const Integers& window) {
  return {ViewOf(positions), ReadSize(ViewOf(size), "image_size"), ReadSize(ViewOf(window), "window")};
}

// As the graph op: gives `mean` and `weight` with the tiles added, and makes the two if they are empty.
py::tuple Stitch(InPlace mean, InPlace weight, const Contiguous<float>& tiles, const Integers& positions,
                 const Integers& size, const Integers& window, bool gaussian, bool may_be_cropped) {
  const TileBatch batch{ViewOf(tiles), Places(positions, size, window), may_be_cropped};
  const Shape shape = batch.ResultShape(), plane{shape[0], shape[1]};
  if (weight.size() == 0) {
    const py::object zeros = py::module_::import("numpy").attr("zeros");
    mean = zeros(shape, "float32"), weight = zeros(plane, "float32");
  }
  if (ViewOf<float>(mean).shape != shape || ViewOf<float>(weight).shape != plane) {
    Fail(ErrorKind::kBadArgument, "tiles of shape ", ShapeText(tiles),
         " do not fit the result of the earlier ones, ", ShapeText(mean));
  }
  Unlocked([&] {
    batch.AddTo(mean.mutable_data(), weight.mutable_data(),
                gaussian ? TileWeights::kGaussian : TileWeights::kMean);
  });
  return py::make_tuple(mean, weight);
}

py::list MaskSpans(const Contiguous<float>& masks, const Contiguous<float>& boxes, const Integers& labels,
                   const Integers& positions, const Integers& size, const Integers& window,
                   const std::string& spec) {
  const ArrayView<float> mask_view = ViewOf(masks), box_view = ViewOf(boxes);
  const ArrayView<int32_t> label_view = ViewOf(labels);
  const TilePlaces places = Places(positions, size, window);
  return ToNumpy(Unlocked(
      [&] { return FindMaskSpans(mask_view, box_view, label_view, places, *FromSpec<MaskReading>(spec)); }));
}

py::list Merge(const Contiguous<float>& boxes, const Contiguous<float>& scores, const Integers& labels,
               const Integers& positions, const Integers& size, const Integers& window,
               const Contiguous<float>& keypoints, const Integers& spans, const Integers& span_counts,
               const std::string& spec) {
  const TileDetections detections{
      ViewOf(boxes),     ViewOf(scores), ViewOf(labels),     Places(positions, size, window),
      ViewOf(keypoints), ViewOf(spans),  ViewOf(span_counts)};
  return ToNumpy(Unlocked([&] { return MergeDetections(detections, *FromSpec<MergeOptions>(spec)); }));
}

const Submodule kTiles("tiles", [](py::module_& module) {
  module.def("stitch", Stitch);
  module.def("mask_spans", MaskSpans);
  module.def("merge_objects", Merge);
  module.def("grid", Grid, "size"_a, "window"_a, "stride"_a);
  module.def("add", Add, "mean"_a.noconvert(), "weight"_a.noconvert(), "tile"_a, "y"_a, "x"_a,
             "gaussian"_a = false);
});

}  // namespace
}  // namespace tfpicpac
