// tfpicpac._core.targets. Anchors and their boxes are rows of (y0, x0, y1, x1).
#include "ops/python/arrays.h"
#include "ops/targets/assigner.h"
#include "ops/targets/target.h"

namespace tfpicpac {
namespace {

using namespace py::literals;
using Doubles = Contiguous<double>;

Doubles WriteBoxes(const std::vector<Box>& boxes) {
  Doubles rows({boxes.size(), size_t{4}});
  double* row = rows.mutable_data();
  for (const Box& box : boxes) *row++ = box.y0, *row++ = box.x0, *row++ = box.y1, *row++ = box.x1;
  return rows;
}

void RequirePairs(const Doubles& anchors, const Doubles& others) {
  if (others.ndim() == 2 && others.shape(0) == anchors.shape(0) && others.shape(1) == 4) return;
  Fail(ErrorKind::kBadArgument, "the shapes must be equal, but are ", ShapeText(anchors), " and ",
       ShapeText(others));
}

Doubles LevelAnchors(int rows, int columns, double stride, double size, std::vector<double> ratios,
                     std::vector<double> scales, double offset) {
  std::vector<Box> anchors;
  AddAnchors({rows, columns, stride, size, std::move(ratios), std::move(scales), offset}, anchors);
  return WriteBoxes(anchors);
}

Doubles Ious(const Doubles& first, const Doubles& second) {
  const std::vector<Box> rows = ReadBoxes(first, "boxes"), columns = ReadBoxes(second, "boxes");
  Doubles ious({rows.size(), columns.size()});
  double* iou = ious.mutable_data();
  for (const Box& a : rows) {
    for (const Box& b : columns) *iou++ = HasArea(a) && HasArea(b) ? Iou(a, b) : 0;
  }
  return ious;
}

Doubles Encode(const Doubles& anchors, const Doubles& boxes) {
  const std::vector<Box> from = ReadBoxes(anchors, "anchors"), to = ReadBoxes(boxes, "boxes");
  RequirePairs(anchors, boxes);
  Doubles offsets({from.size(), size_t{4}});
  for (size_t i = 0; i < from.size(); ++i) {
    std::copy_n(EncodeOffsets(from[i], to[i]).data(), 4, offsets.mutable_data() + 4 * i);
  }
  return offsets;
}

Doubles Decode(const Doubles& anchors, const Doubles& offsets) {
  std::vector<Box> boxes = ReadBoxes(anchors, "anchors");
  RequirePairs(anchors, offsets);
  const double* row = offsets.data();
  for (Box& box : boxes) box = DecodeOffsets(box, {row[0], row[1], row[2], row[3]}), row += 4;
  return WriteBoxes(boxes);
}

// Each anchor's box (-1 for background, -2 if ignored), and float32 offsets that are 0 where it has none.
py::tuple Assign(const Assigner& assigner, const Doubles& rows) {
  const std::vector<Box> boxes = ReadBoxes(rows, "boxes");
  const size_t count = assigner.anchors().size();
  py::array_t<int32_t> matches(count);
  py::array_t<float> offsets({count, size_t{4}});
  Unlocked([&] {
    assigner.Match(boxes, {}, matches.mutable_data());
    assigner.WriteOffsets(boxes, matches.data(), {1, 1, 1, 1}, offsets.mutable_data());
  });
  return py::make_tuple(matches, offsets);
}

// As the graph op, whose spec holds `box_format` too.
py::list EncodeArrays(const Target& target, const Doubles& geometry, const Contiguous<int32_t>& labels,
                      const Contiguous<bool>& crowd, const std::string& box_format) {
  const TruthArrays arrays{ViewOf(geometry), ViewOf(labels), ViewOf(crowd)};
  return ToNumpy(Unlocked([&] { return target.Encode(arrays, *FromSpec<BoxFormat>(box_format)); }));
}

// The name, type and shape of each part.
py::list Parts(const Target& target) {
  py::list parts;
  for (const Target::Part& part : target.parts) {
    parts.append(py::make_tuple(part.name, part.type == DType::kInt32 ? "int32" : "float32", part.shape));
  }
  return parts;
}

const Submodule kTargets("targets", [](py::module_& module) {
  module.def("level_anchors", LevelAnchors, "rows"_a, "columns"_a, "stride"_a, "size"_a, "ratios"_a,
             "scales"_a, "offset"_a = 0.0);
  module.def("ious", Ious);
  module.def("encode", Encode, "anchors"_a, "boxes"_a);
  module.def("decode", Decode, "anchors"_a, "offsets"_a);
  py::class_<Target>(module, "Target")
      .def(py::init([](const std::string& spec) { return Spec::Build(spec, MakeTarget); }))
      .def_property_readonly("parts", Parts)
      .def("encode", EncodeArrays);
  // With RetinaNet's rules.
  py::class_<Assigner>(module, "Assigner")
      .def(py::init([](const Doubles& anchors) { return Assigner(ReadBoxes(anchors, "anchors"), {}); }))
      .def("assign", Assign, "boxes"_a);
});

}  // namespace
}  // namespace tfpicpac
