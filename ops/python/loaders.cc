// tfpicpac._core.loaders: the sampler, the batch op and exact resizing, for what runs without TensorFlow.

#include "ops/engine/loader.h"
#include "ops/loaders/exact/lanczos.h"
#include "ops/loaders/exact/linear.h"
#include "ops/python/arrays.h"

namespace tfpicpac {
namespace {

py::tuple Picks(const Sampler& sampler, int64_t seed, int64_t pass_key, int64_t step) {
  const std::vector<Pick> picks = sampler.Step({nullptr, sampler.size()}, seed, pass_key, step);
  py::array_t<int64_t> positions(picks.size()), keys(picks.size());
  for (size_t i = 0; i < picks.size(); ++i) {
    positions.mutable_at(i) = picks[i].position;
    keys.mutable_at(i) = static_cast<int64_t>(picks[i].key);
  }
  return py::make_tuple(positions, keys);
}

// Each call gives the spec's outputs for a batch of one.
class OneAtATime {
 public:
  explicit OneAtATime(const Spec& spec) : loader_(spec), storage_(Storage::Open(spec["source"])) {}

  py::list File(Bytes path, int64_t key) const {
    return Load(*storage_->MakeSource({1, [&](int64_t) { return path; }}), key);
  }

  template <typename T>
  py::list Image(const Contiguous<T>& image, int64_t key) const {
    return Load(*ArraySource(ViewPixels(image), 1), key);
  }

 private:
  py::list Load(const Source& source, uint64_t key) const {
    const int64_t position = 0;
    return ToNumpy(Unlocked([&] { return loader_.Load(source, {}, &position, &key, 1); }));
  }

  Loader loader_;
  std::shared_ptr<Storage> storage_;
};

// `resize` fills an image of this size from the other.
template <typename T, typename Resize>
Contiguous<T> Resized(const Contiguous<T>& image, int height, int width, Resize resize) {
  const Pixels from = ViewPixels(image);
  if (int64_t{std::max(height, from.height)} * width > kDefaultMaxPixels) {
    Fail(ErrorKind::kBadArgument, height, "x", width, " is past the limit of ", kDefaultMaxPixels, " pixels");
  }
  const Contiguous<T> resized({height, width, from.channels});
  const Pixels to = ViewPixels(resized);
  Unlocked([&] { resize(from, to); });
  return resized;
}

py::array Lanczos(const Contiguous<uint8_t>& image, int height, int width) {
  thread_local Arena arena;
  arena.Reset();
  return Resized(image, height, width,
                 [&](Pixels from, Pixels to) { exact::ResizeLanczos(from, to, arena); });
}

// None if a value is out of range.
template <typename T>
std::optional<Contiguous<uint8_t>> Levels(const Contiguous<T>& values, bool rounding) {
  Contiguous<uint8_t> levels(Shape(values.shape(), values.shape() + values.ndim()));
  const bool inside = Unlocked(
      [&] { return exact::ToLevels(values.data(), values.size(), rounding, levels.mutable_data()); });
  return inside ? std::optional(levels) : std::nullopt;
}

// `plane` is [height, width, 1].
py::array Scores(const Contiguous<float>& plane, int height, int width, bool align_corners) {
  return Resized(plane, height, width,
                 [&](Pixels from, Pixels to) { exact::ResizeScores(from, to, align_corners); });
}

const Submodule kLoaders("loaders", [](py::module_& module) {
  module.def("resize_lanczos", Lanczos);
  module.def("float32_levels", Levels<float>);
  module.def("float64_levels", Levels<double>);
  module.def("resize_scores", Scores);
  BindFromSpec<Sampler>(module, "Sampler").def("picks", Picks);
  BindFromSpec<OneAtATime>(module, "OneAtATime")
      .def("file", &OneAtATime::File)
      .def("uint8", &OneAtATime::Image<uint8_t>)
      .def("float32", &OneAtATime::Image<float>);
});

}  // namespace
}  // namespace tfpicpac
