// tfpicpac._core.labels. Sizes are (width, height).
#include "ops/labels/annotation.h"
#include "ops/labels/fields.h"
#include "ops/python/bindings.h"

namespace tfpicpac {
namespace {

using namespace py::literals;

py::dict ToDict(const Object& object) {
  py::list rings, keypoints;
  for (const Polygon& ring : object.rings) {
    rings.append(py::array_t<double>({ring.size(), size_t{2}}, &ring[0].x));
  }
  for (const Keypoint& point : object.keypoints)
    keypoints.append(py::make_tuple(point.x, point.y, point.visibility));
  const Box& box = object.box;
  return py::dict("label"_a = object.label, "tag"_a = object.tag, "id"_a = object.id, "area"_a = object.area,
                  "crowd"_a = object.crowd, "difficult"_a = object.difficult,
                  "box"_a = py::make_tuple(box.x0, box.y0, box.x1, box.y1), "rings"_a = rings,
                  "runs"_a = object.runs, "keypoints"_a = keypoints);
}

py::list Parse(Bytes json, int width, int height) {
  const std::vector<Object> objects = Unlocked([&] { return ParseAnnotation(json, {width, height}); });
  py::list list;
  for (const Object& object : objects) list.append(ToDict(object));
  return list;
}

py::array Expand(const RunLengths& runs, int width, int height) {
  Arena arena;
  const Pixels mask = ExpandRuns(runs, {width, height}, arena);
  return py::array_t<bool>({height, width}, reinterpret_cast<const bool*>(mask.data));
}

// The positions of the annotation, the mask and the target among the fields, or None.
py::tuple Find(const std::vector<Bytes>& fields, const std::vector<uint8_t>& types) {
  Record record;
  record.field_count = std::min<size_t>({fields.size(), types.size(), kMaxFields});
  std::copy_n(fields.begin(), record.field_count, record.fields);
  std::copy_n(types.begin(), record.field_count, record.field_types);
  const auto position = [&](std::optional<Bytes> field) -> std::optional<int> {
    for (int k = 1; field && k < record.field_count; ++k) {
      if (fields[k].data() == field->data()) return k;
    }
    return std::nullopt;
  };
  const LabelFields found = FindLabelFields(record);
  return py::make_tuple(position(found.annotation), position(found.mask), position(found.target));
}

void BindLabels(py::module_& module) {
  module.attr("MAX_OBJECTS") = kMaxObjects;
  module.attr("MAX_COORDINATE") = kMaxCoordinate;
  module.attr("POINT_RADIUS") = kPointRadius;
  py::class_<RunLengths>(module, "RunLengths")
      .def(py::init(
          [](const std::string& text, int width, int height) { return ParseRuns(text, {width, height}); }))
      .def_property_readonly("counts",
                             [](const RunLengths& runs) {
                               return py::array_t<uint32_t>(runs.counts.size(), runs.counts.data());
                             })
      .def_property_readonly(
          "size", [](const RunLengths& runs) { return std::pair(runs.size.width, runs.size.height); })
      .def("expand", Expand, "width"_a, "height"_a);
  py::class_<LabelCensus>(module, "Census")
      .def_readonly("max_objects", &LabelCensus::max_objects)
      .def_readonly("max_keypoints", &LabelCensus::max_keypoints)
      .def_readonly("annotations", &LabelCensus::annotations)
      .def_readonly("outlines", &LabelCensus::outlines)
      .def_readonly("masks", &LabelCensus::masks)
      .def_readonly("targets", &LabelCensus::targets)
      .def_readonly("target_scale", &LabelCensus::target_scale);
  module.def("format_runs", FormatRuns);
  module.def("parse", Parse, "json"_a, "width"_a, "height"_a);
  module.def("find_fields", Find, "fields"_a, "types"_a);
  module.def(
      "scan",
      [](Bytes path, int64_t max_record_bytes) {
        return ScanLabels(*RecordFile::Open(std::string(path)), max_record_bytes);
      },
      WithoutGil());
}

const Submodule kLabels("labels", BindLabels);

}  // namespace
}  // namespace tfpicpac
