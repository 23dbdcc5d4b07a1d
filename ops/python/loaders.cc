// tfpicpac._core.loaders: resizing that rounds as the older loaders do.

#include "ops/codecs/codec.h"
#include "ops/loaders/exact/lanczos.h"
#include "ops/loaders/exact/linear.h"
#include "ops/python/arrays.h"

namespace tfpicpac {
namespace {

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
});

}  // namespace
}  // namespace tfpicpac
