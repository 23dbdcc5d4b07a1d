// The engine without TensorFlow: for shapes when a dataset is made, and for previews and tests.

#include <numeric>

#include "ops/engine/loader.h"
#include "ops/python/arrays.h"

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

// The spec's outputs for a batch of encoded images.
py::list Run(const std::string& spec, const std::vector<Bytes>& images, const std::vector<uint64_t>& keys) {
  if (keys.size() != images.size()) throw py::value_error("there must be a key for each image");
  return ToNumpy(Unlocked([&] {
    std::vector<int64_t> positions(images.size());
    std::iota(positions.begin(), positions.end(), 0);
    const auto source = EncodedSource({int64_t(images.size()), [&](int64_t i) { return images[i]; }});
    return FromSpec<Loader>(spec)->Load(*source, {}, positions.data(), keys.data(), positions.size());
  }));
}

// The same for records of the databases that the spec's `source` names.
py::list LoadRecords(const std::string& text, const std::vector<int64_t>& positions,
                     const std::vector<uint64_t>& keys) {
  if (keys.size() != positions.size()) throw py::value_error("there must be a key for each position");
  return ToNumpy(Unlocked([&] {
    const Spec spec = Spec::Parse(text);
    const auto storage = Storage::Open(spec["source"]);
    const auto source = storage->MakeSource({});
    return Loader(spec).Load(*source, {nullptr, source->size()}, positions.data(), keys.data(), keys.size());
  }));
}

const Submodule kEngine("engine", [](py::module_& module) {
  module.def("fixed_sizes", FixedSizes);
  module.def("run", Run);
  module.def("load", LoadRecords);
});

}  // namespace
}  // namespace tfpicpac
