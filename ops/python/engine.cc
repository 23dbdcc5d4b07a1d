// tfpicpac._core.engine: what the dataset's ops do, without TensorFlow.

#include <numeric>

#include "ops/engine/loader.h"
#include "ops/engine/prefetcher.h"
#include "ops/engine/stand_ins.h"
#include "ops/order/starts.h"
#include "ops/python/arrays.h"

namespace tfpicpac {
namespace {

using namespace py::literals;
using Int64s = Contiguous<int64_t>;

// Returns the (height, width) that the steps give to inputs of this size. (0, 0) means that it varies.
std::pair<int, int> FixedSize(const std::string& steps, int height, int width) {
  const Size size = Sequence(Spec::Parse(steps)["transforms"]).FixedSize({width, height});
  return {size.height, size.width};
}

// None stands for every position below `size`.
Pool PoolOf(const std::optional<Int64s>& positions, int64_t size) {
  return positions ? Pool{positions->data(), positions->size()} : Pool{nullptr, size};
}

// Returns a step's positions, and the keys of their random draws.
std::pair<Int64s, Int64s> Picks(const Sampler& sampler, int64_t seed, int64_t pass_key, int64_t step,
                                const std::optional<Int64s>& pool) {
  const std::vector<Pick> picks = sampler.Step(PoolOf(pool, sampler.size()), seed, pass_key, step);
  Int64s positions(picks.size()), keys(picks.size());
  for (size_t i = 0; i < picks.size(); ++i) {
    positions.mutable_at(i) = picks[i].position;
    keys.mutable_at(i) = picks[i].key;
  }
  return {positions, keys};
}

void LookAhead(const Prefetcher& prefetcher, const Sampler& sampler, int64_t seed, int64_t pass_key,
               int64_t step, const std::optional<Int64s>& positions) {
  const Pool pool = PoolOf(positions, sampler.size());
  Unlocked([&] { prefetcher.LookAhead(sampler, pool, seed, pass_key, step); });
}

Int64s CandidatesOf(const Sampler& sampler, int64_t seed, int64_t pass_key, int64_t step,
                    const std::optional<Int64s>& pool) {
  const std::vector<int64_t> positions =
      sampler.Candidates(PoolOf(pool, sampler.size()), seed, pass_key, step);
  return Int64s(positions.size(), positions.data());
}

template <typename Text>
Strings StringsOf(const std::vector<Text>& strings) {
  return {int64_t(strings.size()), [&strings](int64_t i) { return Bytes(strings[i]); }};
}

// Each method returns the spec's outputs for a batch, given a key for each sample. Threads may share one.
class Engine {
 public:
  // `files` are those of the spec's source, if that is plain files.
  Engine(const Spec& spec, const std::vector<Bytes>& files)
      : loader_(spec), files_(files.begin(), files.end()) {
    if (!spec["source"].null()) storage_ = Storage::Open(spec["source"]);
  }

  // Stand-ins and partners come from `pool`.
  py::list Records(const Int64s& positions, const Int64s& keys, const std::optional<Int64s>& pool,
                   int64_t step) const {
    const auto source = SourceOf(files_);
    return Run(*source, PoolOf(pool, source->size()), {positions.data(), positions.data() + positions.size()},
               {keys.data(), keys.data() + keys.size()}, step);
  }

  py::list File(Bytes path, int64_t key) const {
    return Run(*SourceOf(std::vector{path}), {}, {0}, {uint64_t(key)});
  }

  py::list Encoded(const std::vector<Bytes>& images, const std::vector<uint64_t>& keys) const {
    std::vector<int64_t> positions(images.size());
    std::iota(positions.begin(), positions.end(), 0);
    SampleTable table;
    table.count = images.size();
    table.images = EncodedImages(StringsOf(images));
    return Run(*BatchSource(table), {}, positions, keys);
  }

  template <typename T>
  py::list Decoded(const Contiguous<T>& image, int64_t key) const {
    const Pixels pixels = ViewPixels(image);
    const ValueType type{image.dtype().kind(), sizeof(T)};
    SampleTable table;
    table.count = 1;
    table.images = StackedImages({pixels.data, pixels.width, pixels.height, pixels.channels, type, {}}, 0);
    return Run(*BatchSource(table), {}, {0}, {uint64_t(key)});
  }

 private:
  template <typename Text>
  std::unique_ptr<Source> SourceOf(const std::vector<Text>& files) const {
    if (!storage_) throw py::value_error("the spec has no source");
    return storage_->MakeSource(StringsOf(files), /*for_one_batch=*/true);
  }

  py::list Run(const Source& source, const Pool& pool, const std::vector<int64_t>& positions,
               const std::vector<uint64_t>& keys, int64_t step = 0) const {
    if (keys.size() != positions.size()) throw py::value_error("there must be a key for each sample");
    return ToNumpy(Unlocked(
        [&] { return loader_.Load(source, pool, positions.data(), keys.data(), keys.size(), step); }));
  }

  Loader loader_;
  std::vector<std::string> files_;
  std::shared_ptr<Storage> storage_;
};

// Returns the path, the position or -1, and the reason of each record that was skipped.
std::vector<std::tuple<py::bytes, int64_t, py::bytes>> SkippedRecords() {
  std::vector<std::tuple<py::bytes, int64_t, py::bytes>> list;
  for (const Skipped& each : ListSkipped())
    list.emplace_back(each.origin.path, each.origin.record, each.reason);
  return list;
}

const Submodule kEngine("engine", [](py::module_& module) {
  module.def("fixed_size", FixedSize, "spec"_a, "height"_a, "width"_a);
  module.def("skipped", SkippedRecords);
  module.def("set_first_step", SetFirstStep, "token"_a, "step"_a);
  BindFromSpec<Sampler>(module, "Sampler")
      .def("picks", Picks, "seed"_a, "pass_key"_a, "step"_a, "pool"_a = py::none())
      .def("candidates", CandidatesOf, "seed"_a, "pass_key"_a, "step"_a, "pool"_a = py::none());
  BindFromSpec<Prefetcher>(module, "Prefetcher").def("look_ahead", LookAhead);
  py::class_<Engine>(module, "Engine")
      .def(py::init([](const std::string& text, const std::vector<Bytes>& files) {
             const auto make = [&](const Spec& spec) { return std::make_unique<Engine>(spec, files); };
             return Unlocked([&] { return Spec::Build(text, make); });
           }),
           "spec"_a, "files"_a = py::list())
      .def("records", &Engine::Records, "positions"_a, "keys"_a, "pool"_a = py::none(), "step"_a = 0)
      .def("file", &Engine::File, "path"_a, "key"_a)
      .def("encoded", &Engine::Encoded, "images"_a, "keys"_a)
      .def("uint8", &Engine::Decoded<uint8_t>, "image"_a, "key"_a)
      .def("float32", &Engine::Decoded<float>, "image"_a, "key"_a);
});

}  // namespace
}  // namespace tfpicpac
