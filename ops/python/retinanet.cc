// tfpicpac._core.retinanet. Sizes are (height, width), and rectangles (y0, x0, y1, x1).

#include "ops/loaders/exact/nearest.h"
#include "ops/loaders/retinanet/records.h"
#include "ops/python/arrays.h"

namespace tfpicpac {
namespace {

using namespace retinanet;
using Uint8Array = Contiguous<uint8_t>;
using Ids = Contiguous<int64_t>;

Uint8Array ToArray(const Pixels& pixels) {
  const Uint8Array image({pixels.height, pixels.width, pixels.channels});
  CopyRows(pixels, ViewPixels(image));
  return image;
}

// `augment(index, shared, image)` returns the new image, of the same shape.
UsersAugmenter Wrap(const py::function& augment) {
  return [&augment](size_t index, int64_t shared, const Pixels& image) {
    const py::gil_scoped_acquire locked;
    const Uint8Array changed = augment(index, shared, ToArray(image));
    const Pixels pixels = ViewPixels(changed);
    if (pixels.stride != image.stride || pixels.height != image.height)
      throw py::value_error("the shape changed");
    CopyRows(pixels, image);
  };
}

// (image, boxes, class ids, masks or None, scale, scaled size, frame, whether it is a crop).
template <typename Work>
py::tuple Finish(bool with_masks, Work work) {
  Arena arena;
  const Example example = Unlocked([&] { return work(arena); });
  const Pixels& image = example.image.pixels;
  const py::ssize_t count = example.instances.size();
  py::array_t<int32_t> boxes({count, py::ssize_t{4}});
  Ids ids(count);
  Uint8Array masks({py::ssize_t{image.height}, py::ssize_t{image.width}, with_masks ? count : 0});
  uint8_t* stacked = masks.mutable_data();
  std::fill_n(stacked, masks.size(), 0);
  for (py::ssize_t m = 0; m < count; ++m) {
    const auto& [mask, class_id] = example.instances[m];
    const Rect rect = mask.rect();
    const int32_t corners[] = {rect.y0, rect.x0, rect.y1, rect.x1};
    std::copy_n(corners, 4, boxes.mutable_data(m));
    ids.mutable_at(m) = class_id;
    for (int y = rect.y0; y < rect.y1 && with_masks; ++y) {
      for (int x = rect.x0; x < rect.x1; ++x)
        stacked[(size_t(y) * image.width + x) * count + m] = *mask.At(x, y);
    }
  }
  const auto& [scale, scaled, frame, cropped] = example.framing;
  return py::make_tuple(ToArray(image), boxes, ids, with_masks ? py::object(masks) : py::none(), scale,
                        py::make_tuple(scaled.height, scaled.width),
                        py::make_tuple(frame.y0, frame.x0, frame.y1, frame.x1), cropped);
}

py::tuple PrepareArrays(const Preparer& preparer, const Uint8Array& image, const py::array_t<uint8_t>& masks,
                        const std::vector<int64_t>& ids, int64_t key, const py::function& augment,
                        bool with_masks) {
  const Patch whole{ViewPixels(image)};
  const Size size{whole.pixels.width, whole.pixels.height};
  if (masks.ndim() != 3 || !std::equal(image.shape(), image.shape() + 2, masks.shape()) ||
      size_t(masks.shape(2)) != ids.size()) {
    throw py::value_error("the masks do not match the image and the ids");
  }
  const StackedMasks stacked{
      masks.data(), size, int(ids.size()), {masks.strides(0), masks.strides(1), masks.strides(2)}};
  return Finish(with_masks, [&](Arena& arena) {
    // The copy has the slack that SIMD reads need.
    const exact::Reader read = [&](Rect part) {
      const Patch copy = Patch::Allocate(arena, part, whole.channels());
      CopyRows(whole.View(part).pixels, copy.pixels);
      return copy;
    };
    Subject subject{read, size, Upright(size, 1), {}};
    for (const Patch& mask : Unstack(stacked, arena))
      subject.instances.push_back({mask, ids[subject.instances.size()]});
    return preparer.Run(subject, key, Wrap(augment), arena);
  });
}

py::tuple PrepareRecord(const Preparer& preparer, const Records& records, int64_t position, int64_t key,
                        const py::function& augment, bool with_masks) {
  return Finish(with_masks, [&](Arena& arena) {
    Example example = records.Prepare(preparer, position, key, Wrap(augment), arena);
    if (example.image.channels() == 1) example.image = exact::CopyAsColour(example.image, arena);
    return example;
  });
}

py::list RunBatcher(
    const Batcher& batcher,
    const std::vector<std::tuple<std::string, Uint8Array, Contiguous<double>, std::vector<int64_t>>>& given) {
  std::vector<Labelled> examples;
  for (const auto& [name, image, boxes, ids] : given) {
    std::vector<Box> corners = ReadBoxes(boxes, "boxes");
    examples.push_back({name, ViewPixels(image), std::move(corners), ids});
    if (image.shape(2) != 3 || size_t(boxes.shape(0)) != ids.size()) {
      throw py::value_error(name + " needs an RGB image, and a class id for each box");
    }
  }
  return ToNumpy(Unlocked([&] { return batcher.Run(examples); }));
}

py::list LoadRetinaNetBatch(const Records& records, const Preparer& preparer, const Batcher& batcher,
                            const Ids& positions, const Ids& keys) {
  if (keys.size() != positions.size()) throw py::value_error("each position needs a key");
  const auto* bits = reinterpret_cast<const uint64_t*>(keys.data());
  return ToNumpy(
      Unlocked([&] { return records.Load(preparer, batcher, positions.data(), bits, keys.size()); }));
}

// The `frame` of masks resized to `scaled`. A pixel is any number of bytes.
Uint8Array ResizeMasks(const Uint8Array& masks, std::array<int, 2> scaled, std::array<int, 4> frame) {
  const Patch whole{ViewPixels(masks)};
  const Rect part{frame[1], frame[0], frame[3], frame[2]};
  Arena arena;
  const exact::CornerResize resize({whole.pixels.width, whole.pixels.height}, {scaled[1], scaled[0]});
  return ToArray(exact::WarpNearest(resize.Run(whole, part, arena), Matrix(), part, arena).pixels);
}

Uint8Array Augment(const std::string& spec, int64_t shared, const Uint8Array& image) {
  const Patch whole{ViewPixels(image)};
  Arena arena;
  // Hashing the spec keeps the two flips apart.
  uint64_t key = shared;
  for (const char letter : spec) key = Derive(key, letter);
  RandomGenerator random(key);
  const Size size{whole.pixels.width, whole.pixels.height};
  return ToArray(FromSpec<Augmenter>(spec)->Draw(size, shared, random).Apply(whole, arena).pixels);
}

const Submodule kRetinaNet("retinanet", [](py::module_& module) {
  auto records = BindFromSpec<Records>(module, "Records");  // a signature can name only a class that is bound
  BindFromSpec<Preparer>(module, "Preparer").def("arrays", PrepareArrays).def("record", PrepareRecord);
  BindFromSpec<Batcher>(module, "Batcher").def("run", RunBatcher);
  records.def("load", LoadRetinaNetBatch);
  module.def("level_cells", LevelCells);
  module.def("resize_masks", ResizeMasks);
  module.def("augment", Augment);
});

}  // namespace
}  // namespace tfpicpac
