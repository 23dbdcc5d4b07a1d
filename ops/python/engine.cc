// The engine without TensorFlow: for shapes when a dataset is made, and for previews and tests.

#include <numeric>

#include "ops/engine/loader.h"
#include "ops/python/bindings.h"

namespace tfpicpac {
namespace {

// Each view's (height, width) for inputs of this size. (0, 0) means that it varies.
std::vector<std::pair<int, int>> FixedSizes(const std::string& spec, int height, int width) {
  const Pipeline pipeline(Spec::Parse(spec));
  std::vector<std::pair<int, int>> sizes;
  for (int view = 0; view < pipeline.views(); ++view) {
    const Size size = pipeline.FixedSize(view, {width, height});
    sizes.emplace_back(size.height, size.width);
  }
  return sizes;
}

// NumPy has no bfloat16, so that comes as its bits.
py::list AsNumpy(const std::vector<Array>& arrays) {
  py::list results;
  for (const Array& array : arrays) {
    constexpr const char* kNames[] = {"u1", "u2", "f2", "u2", "f4", "f8", "i4", "i8", "?"};
    if (array.type == DType::kString) throw py::value_error("strings need TensorFlow");
    results.append(py::array(py::dtype(kNames[static_cast<int>(array.type)]), array.shape, array.data.get()));
  }
  return results;
}

// The spec's outputs for a batch of encoded images.
py::list Run(const std::string& spec, const std::vector<std::string>& images,
             const std::vector<uint64_t>& keys) {
  if (keys.size() != images.size()) throw py::value_error("there must be a key for each image");
  std::vector<Array> arrays;
  {
    const py::gil_scoped_release unlocked;
    std::vector<int64_t> positions(images.size());
    std::iota(positions.begin(), positions.end(), 0);
    const auto source = EncodedSource({int64_t(images.size()), [&](int64_t i) { return Bytes(images[i]); }});
    arrays = Loader(Spec::Parse(spec)).Load(*source, {}, positions.data(), keys.data(), positions.size());
  }
  return AsNumpy(arrays);
}

// The same for records of the databases that the spec's `source` names.
py::list LoadRecords(const std::string& text, const std::vector<int64_t>& positions,
                     const std::vector<uint64_t>& keys) {
  if (keys.size() != positions.size()) throw py::value_error("there must be a key for each position");
  std::vector<Array> arrays;
  {
    const py::gil_scoped_release unlocked;
    const Spec spec = Spec::Parse(text);
    const auto storage = Storage::Open(spec["source"]);
    const auto source = storage->MakeSource({});
    arrays =
        Loader(spec).Load(*source, {nullptr, source->size()}, positions.data(), keys.data(), keys.size());
  }
  return AsNumpy(arrays);
}

const Submodule kEngine("engine", [](py::module_& module) {
  module.def("fixed_sizes", FixedSizes);
  module.def("run", Run);
  module.def("load", LoadRecords);
});

}  // namespace
}  // namespace tfpicpac
