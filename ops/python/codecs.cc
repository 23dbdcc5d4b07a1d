// tfpicpac._core.codecs: probing and decoding one image.
#include <array>

#include "ops/codecs/codec.h"
#include "ops/codecs/fast/fast.h"
#include "ops/common/error.h"
#include "ops/common/fast_signature.h"
#include "ops/engine/read_file.h"
#include "ops/python/bindings.h"

namespace tfpicpac {
namespace {

using namespace pybind11::literals;

// Keeps the bytes of any contiguous buffer in place. Made and destroyed with the GIL held.
class HeldBytes {
 public:
  explicit HeldBytes(const py::buffer& data) {
    if (PyObject_GetBuffer(data.ptr(), &view_, PyBUF_SIMPLE)) throw py::error_already_set();
  }
  HeldBytes(const HeldBytes&) = delete;
  ~HeldBytes() { PyBuffer_Release(&view_); }

  Bytes bytes() const { return {static_cast<const char*>(view_.buf), static_cast<size_t>(view_.len)}; }

 private:
  Py_buffer view_;
};

// Runs `work` on the buffer's bytes, without the GIL.
template <typename Work>
auto WithBytes(const py::buffer& data, Work work) {
  const HeldBytes held(data);
  return Unlocked([&] { return work(held.bytes()); });
}

py::array ToArray(const Pixels& pixels, bool channel_axis) {
  std::vector<py::ssize_t> shape = {pixels.height, pixels.width};
  if (channel_axis) shape.push_back(pixels.channels);
  py::array array(py::dtype(Name(pixels.depth)), shape);
  Pixels to = pixels;
  to.data = static_cast<uint8_t*>(array.mutable_data());
  to.stride = to.row_bytes();
  Unlocked([&] { CopyRows(pixels, to); });
  return array;
}

template <bool kMask>
py::array DecodeToArray(const py::buffer& data, int64_t max_pixels, bool upright, bool visible) {
  Arena arena;
  const Pixels pixels = WithBytes(data, [&](Bytes bytes) {
    const ImageInfo info = Probe(bytes, max_pixels);
    Pixels stored = kMask ? DecodeMask(bytes, info, arena) : Decode(bytes, info, arena);
    if (!kMask && info.opacity == Opacity::kPremultiplied) stored = Unpremultiply(stored, White(info), arena);
    if (visible && info.no_data) stored = ReplaceNoData(stored, *info.no_data, 0, arena);
    if (visible && info.opacity != Opacity::kUnstated) stored = LayOnWhite(stored, White(info), arena);
    return upright ? TurnUpright(stored, info.orientation, arena) : stored;
  });
  return ToArray(pixels, !kMask);
}

py::tuple DecodeLayers(const py::buffer& data, std::array<int, 4> region, int shrink, bool exact, bool grey,
                       const py::bytes& seek_index, int64_t max_pixels) {
  const auto [x0, y0, x1, y1] = region;
  const DecodeRequest request{{x0, y0, x1, y1}, shrink, exact, grey, seek_index};
  if (shrink != 1 && (exact || shrink < 1 || shrink & (shrink - 1))) {
    Fail(ErrorKind::kBadArgument, "shrink is ", shrink, "; it must be 1, or a power of two with exact=False");
  }
  Arena arena;
  const Decoded decoded = WithBytes(data, [&](Bytes bytes) {
    const ImageInfo info = ProbeForRegions(bytes, nullptr, max_pixels);
    const Rect& wanted = request.region;
    if (wanted.empty() || wanted.x0 < 0 || wanted.y0 < 0 || wanted.x1 > info.width ||
        wanted.y1 > info.height) {
      Fail(ErrorKind::kBadArgument, "the region must hold some of the ", info.width, "x", info.height,
           " pixels, and no others");
    }
    return DecodeRegion(bytes, info, request, arena);
  });
  py::list layers;
  for (const Layer& layer : decoded.layers) {
    layers.append(py::dict("pixels"_a = ToArray(layer.pixels, true), "left"_a = layer.left,
                           "top"_a = layer.top, "step_x"_a = layer.step_x, "step_y"_a = layer.step_y));
  }
  return py::make_tuple(layers, decoded.ycbcr);
}

void BindCodecs(py::module_& module) {
  py::class_<ImageInfo>(module, "ImageInfo",
                        "What an image's header says. The size is as stored, before any turn.")
      .def_property_readonly("format", [](const ImageInfo& info) { return Name(info.format); })
      .def_property_readonly(
          "origin", [](const ImageInfo& info) { return Name(info.origin); },
          "The format, or the one that a fast image was made from.")
      .def_readonly("width", &ImageInfo::width)
      .def_readonly("height", &ImageInfo::height)
      .def_readonly("channels", &ImageInfo::channels)
      .def_property_readonly(
          "alpha", [](const ImageInfo& info) { return info.opacity != Opacity::kUnstated; },
          "Whether the file says that its last channel is opacity.")
      .def_property_readonly("dtype", [](const ImageInfo& info) { return Name(info.depth); })
      .def_property_readonly(
          "white",
          [](const ImageInfo& info) { return info.white ? std::optional(info.white) : std::nullopt; },
          "The value of white, where the file states one other than its type's.")
      .def_readonly("no_data", &ImageInfo::no_data)
      .def_property_readonly("scale", ScaleName)
      .def_property_readonly("is_deep_photo", IsDeepPhoto)
      .def_readonly("orientation", &ImageInfo::orientation);
  module.attr("DEFAULT_MAX_PIXELS") = kDefaultMaxPixels;
  module.attr("FAST_SIGNATURE") = py::bytes(kFastSignature.data(), kFastSignature.size());
  module.def(
      "has_signature", [](Bytes start) { return FindSignature(start).has_value(); },
      "Whether the first 18 bytes are those of a format that we decode.", "start"_a);
  module.def(
      "probe",
      [](const py::buffer& data, int64_t max_pixels) {
        return WithBytes(data, [&](Bytes bytes) { return Probe(bytes, max_pixels); });
      },
      "data"_a, "max_pixels"_a = kDefaultMaxPixels);
  module.def(
      "probe_for_regions",
      [](const py::buffer& data, int64_t max_pixels) {
        return WithBytes(data, [&](Bytes bytes) { return ProbeForRegions(bytes, nullptr, max_pixels); });
      },
      "As `probe`, but as a dataset does it: a TIFF may be past the limit.", "data"_a, "max_pixels"_a);
  module.def(
      "probe_file",
      [](Bytes path, int64_t max_pixels, int64_t max_bytes) {
        Arena arena;
        const StoredImage image = ReadFile(std::string(path), max_bytes, arena);
        ImageInfo info = ProbeForRegions(image.bytes, image.parts.get(), max_pixels);
        info.parts = nullptr;
        return info;
      },
      WithoutGil(), "`probe_for_regions` of a file.", "path"_a, "max_pixels"_a, "max_bytes"_a);
  module.def("decode", DecodeToArray<false>,
             "The image as [height, width, channels], in RGB order. With `visible`, it is laid on white, and "
             "missing "
             "samples are 0.",
             "data"_a, "max_pixels"_a = kDefaultMaxPixels, "upright"_a = false, "visible"_a = false);
  module.def(
      "decode_mask",
      [](const py::buffer& data, int64_t max_pixels, bool upright) {
        return DecodeToArray<true>(data, max_pixels, upright, false);
      },
      "A label image as [height, width].", "data"_a, "max_pixels"_a = kDefaultMaxPixels, "upright"_a = false);
  module.def(
      "to_fast",
      [](const py::buffer& data, int64_t max_pixels) {
        return py::bytes(
            WithBytes(data, [&](Bytes bytes) { return fast::Encode(bytes, Probe(bytes, max_pixels)); }));
      },
      "The image as fast tiles, or no bytes if those would take 4 GiB.", "data"_a,
      "max_pixels"_a = kDefaultMaxPixels);
  module.def("decode_region", DecodeLayers, "(layers, ycbcr) for the region (x0, y0, x1, y1); see codec.h.",
             "data"_a, "region"_a, "shrink"_a = 1, "exact"_a = true, "grey"_a = false,
             "seek_index"_a = py::bytes(), "max_pixels"_a = kDefaultMaxPixels);
}

const Submodule kCodecs("codecs", BindCodecs);

}  // namespace
}  // namespace tfpicpac
