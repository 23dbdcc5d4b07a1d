#include "ops/loaders/picpac/plugin.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>

#include "ops/common/error.h"
#include "ops/loaders/picpac/step.h"
#include "tfpicpac_transform.h"

namespace tfpicpac::picpac {
namespace {

constexpr int kMostDraws = 4096, kMostChannels = 4096;

auto FindFactory(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    Fail(ErrorKind::kIo, dlerror(),
         "; a plug-in that was built for PicPac must be ported to tfpicpac_transform.h");
  }
  void* factory = dlsym(library, "tfpicpac_transform_factory");
  if (!factory) {
    Fail(ErrorKind::kBadArgument, path, " does not export tfpicpac_transform_factory",
         "; a plug-in that was built for PicPac must be ported to tfpicpac_transform.h");
  }
  return reinterpret_cast<decltype(&tfpicpac_transform_factory)>(factory);
}

// A sample as a plug-in sees it.
class Exposed : public tfpicpac_sample {
 public:
  explicit Exposed(Work& work) : work_(work) {
    for (Facet& facet : work.facets) views_.push_back(View(facet));
    replace = [](tfpicpac_sample* sample, int index, int kind, int dtype, int height, int width,
                 int channels) -> void* {
      try {
        return static_cast<Exposed*>(sample)->Replace(index,
                                                      {kind, dtype, height, width, channels, {}, {}, 0});
      } catch (const std::bad_alloc&) {
        return nullptr;
      }
    };
    facets = views_.data(), facet_count = views_.size();
  }

  void CopyBack() {
    work_.facets.resize(views_.size());
    for (size_t k = 0; k < views_.size(); ++k) {
      const tfpicpac_facet& view = views_[k];
      Facet facet{static_cast<FacetKind>(view.kind), {}, {}, {}, 0};
      if (view.kind == TFPICPAC_FEATURE) {
        const auto* values = static_cast<const float*>(view.values);
        facet.values.assign(values, values + size_t(view.height) * view.width);
        facet.columns = view.width;
      } else if (view.values) {
        const auto depth = static_cast<Depth>(view.dtype);
        const ptrdiff_t stride = size_t(view.width) * view.channels * ByteSize(depth);
        facet.pixels = Image::FromPixels(
            {static_cast<uint8_t*>(view.values), stride, view.width, view.height, view.channels, depth},
            work_.arena);
      }
      if (view.kind == TFPICPAC_LABEL && work_.facets[k].annotation) {
        Annotation& annotation = facet.annotation.emplace(std::move(*work_.facets[k].annotation));
        for (int i = 0; i < view.shape_count; ++i) {
          Shape& shape = annotation.shapes[i];
          if (shape.label[0] != view.shapes[i].label) shape.label.fill(view.shapes[i].label);
          shape.tag = view.shapes[i].tag;
        }
        annotation.Move({}, {view.width, view.height});  // checks the points, and sets rects upright
      }
      work_.facets[k] = std::move(facet);
    }
  }

 private:
  tfpicpac_facet View(Facet& facet) {
    tfpicpac_facet view{static_cast<int>(facet.kind), TFPICPAC_FLOAT32, 0, 0, 0, nullptr, nullptr, 0};
    if (facet.spatial()) view.height = facet.size().height, view.width = facet.size().width;
    if (facet.pixels) {
      view.dtype = static_cast<int>(facet.pixels->depth()), view.channels = facet.pixels->channels();
      facet.pixels->Write(view.values = work_.arena.Allocate<uint8_t>(Size(view)), false, false);
    } else if (facet.columns) {
      view.height = facet.values.size() / facet.columns, view.width = facet.columns, view.channels = 1;
      view.values = facet.values.data();
    }
    if (facet.annotation) {
      view.shapes = work_.arena.Allocate<tfpicpac_shape>(facet.annotation->shapes.size());
      for (Shape& shape : facet.annotation->shapes) {
        view.shapes[view.shape_count++] = {&shape.controls[0].x, int(shape.controls.size()), shape.label[0],
                                           shape.tag};
      }
    }
    return view;
  }

  static size_t Size(const tfpicpac_facet& view) {
    return size_t(view.height) * view.width * view.channels * ByteSize(static_cast<Depth>(view.dtype));
  }

  static bool IsValid(const tfpicpac_facet& v) {
    if (v.height < 0 || v.width < 1 || int64_t{v.height} * v.width > kDefaultMaxPixels) return false;
    if (v.kind == TFPICPAC_FEATURE) return v.dtype == TFPICPAC_FLOAT32 && v.channels == 1;
    const bool known = v.dtype == TFPICPAC_UINT8 || v.dtype == TFPICPAC_UINT16 || v.dtype == TFPICPAC_INT32 ||
                       v.dtype == TFPICPAC_FLOAT32;
    return (v.kind == TFPICPAC_IMAGE || v.kind == TFPICPAC_LABEL) && known && v.height > 0 &&
           v.channels > 0 && v.channels <= kMostChannels;
  }

  void* Replace(int index, tfpicpac_facet view) {
    if (index < 0 || index > facet_count || !IsValid(view)) return nullptr;
    view.values = std::memset(work_.arena.Allocate<uint8_t>(Size(view)), 0, Size(view));
    if (index == facet_count) views_.push_back({});
    if (view.kind == TFPICPAC_LABEL)
      view.shapes = views_[index].shapes, view.shape_count = views_[index].shape_count;
    views_[index] = view;
    facets = views_.data(), facet_count = views_.size();
    return view.values;
  }

  Work& work_;
  std::vector<tfpicpac_facet> views_;
};

class Plugin : public Step {
 public:
  explicit Plugin(const Spec& spec) : perturb_(spec["perturb"].Flag()) {
    struct Config : tfpicpac_config {
      const Spec* numbers;
    };
    const auto number = [](const tfpicpac_config* config, const char* key, double otherwise) {
      const Spec& found = (*static_cast<const Config*>(config)->numbers)[Bytes(key)];
      return found.null() ? otherwise : found.Number();
    };
    spec.Ignore({"numbers"});  // the plug-in reads those that it knows
    const std::string& type = spec["type"].String();
    const Config config{{type.c_str(), spec["json"].String().c_str(), number}, &spec["numbers"]};
    if (const char* refusal = FindFactory(spec["library"].String())(&config, &transform_)) {
      Fail(ErrorKind::kBadArgument, type, ": ", refusal);
    }
    if (transform_.destroy) state_ = {transform_.state, transform_.destroy};
    if (transform_.draws < 0 || transform_.draws > kMostDraws) {
      Fail(ErrorKind::kBadArgument, type, ": a plug-in has up to ", kMostDraws, " draws, not ",
           transform_.draws);
    }
  }

  bool accepted() const { return transform_.apply; }
  int draws() const override { return perturb_ ? transform_.draws : 0; }

  void Apply(Work& work, Generator random) const override {
    if (!accepted()) Fail(ErrorKind::kBadArgument, "its library no longer accepts it");
    float* numbers = work.arena.Allocate<float>(draws());
    std::generate_n(numbers, draws(), [&] { return random.Uniform(0, 1); });
    Exposed sample(work);
    if (const char* problem = transform_.apply(transform_.state, perturb_ ? numbers : nullptr, &sample)) {
      Fail(ErrorKind::kBadData, problem);
    }
    sample.CopyBack();
  }

 private:
  bool perturb_;
  tfpicpac_transform transform_{};
  std::shared_ptr<void> state_;
};

const StepType kPlugin("plugin", Make<Plugin>);

}  // namespace

void CheckLibrary(const std::string& path) { FindFactory(path); }

bool LibraryAccepts(const Spec& step) { return Plugin(step).accepted(); }

}  // namespace tfpicpac::picpac
