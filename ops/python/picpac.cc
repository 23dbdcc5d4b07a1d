// tfpicpac._core.picpac: PicPac's streams without TensorFlow.

#include "ops/loaders/picpac/plugin.h"
#include "ops/loaders/picpac/stream.h"
#include "ops/python/arrays.h"

namespace tfpicpac::picpac {
namespace {

// (ids, labels, raw fields, facets, their kinds)
py::object ToPython(const std::optional<Batch>& batch) {
  if (!batch) return py::none();
  constexpr const char* kKinds[] = {"none", "image", "label", "feature"};
  py::list raw, facets, kinds;
  for (const Array& field : batch->raw) {
    py::list samples;
    for (const std::string& bytes : field.strings) samples.append(py::bytes(bytes));
    raw.append(samples);
  }
  for (const auto& facet : batch->facets) facets.append(facet ? py::object(ToNumpy(*facet)) : py::none());
  for (const FacetKind kind : batch->kinds) kinds.append(kKinds[static_cast<int>(kind)]);
  return py::make_tuple(ToNumpy(batch->ids), ToNumpy(batch->labels), raw, facets, kinds);
}

py::object Next(Stream& stream) {
  while (!Unlocked([&] { return stream.Wait(std::chrono::milliseconds(50)); })) {
    if (PyErr_CheckSignals()) throw py::error_already_set();
  }
  return ToPython(stream.Next());
}

// The stream's first sample.
py::object Peek(const Stream& stream) {
  return ToPython(Unlocked([&]() -> std::optional<Batch> {
    const Picks picks = Order(stream.feed().start()).NextBatch();
    if (picks.positions.empty()) return std::nullopt;
    return stream.feed().Make({{picks.positions[0]}, {picks.keys[0]}});
  }));
}

class OneImage : public Source {
 public:
  OneImage(Bytes image, Bytes name) : image_(image), name_(name) {}

  int64_t size() const override { return 1; }
  Origin Locate(int64_t) const override { return {name_}; }

  Sample Read(int64_t, Arena&) const override { return WithImage(0, {image_, std::nullopt}); }

 private:
  Bytes image_;
  std::string name_;
};

class Loader {
 public:
  explicit Loader(const Spec& spec) : maker_(spec), generator_(spec["seed"].Integer()) {}

  py::object Load(Bytes image, Bytes name) {
    const Picks picks{{0}, {generator_.state()}};
    generator_.Skip(maker_.draws());  // the interpreter's lock guards it
    return ToPython(Unlocked([&] { return maker_.Make(OneImage(image, name), picks, {}); }));
  }

 private:
  BatchMaker maker_;
  Generator generator_;
};

void BindPicpac(py::module_& module) {
  // Callers keep two threads from using one stream at once.
  BindFromSpec<Stream>(module, "Stream")
      .def("size", [](const Stream& stream) { return stream.feed().start().Records().size(); })
      .def("peek", Peek)
      .def("next", Next)
      .def("rewind", &Stream::Rewind, WithoutGil())
      .def("stop", &Stream::Stop, WithoutGil());
  BindFromSpec<Loader>(module, "Loader").def("load", &Loader::Load);
  module.def("check_library", [](Bytes path) { CheckLibrary(std::string(path)); });
  module.def("library_accepts", [](const std::string& step) { return LibraryAccepts(Spec::Parse(step)); });
}

const Submodule kPicpac("picpac", BindPicpac);

}  // namespace
}  // namespace tfpicpac::picpac
