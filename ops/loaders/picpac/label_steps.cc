// Steps that draw, make, convert or drop label facets.

#include <algorithm>

#include "ops/common/error.h"
#include "ops/common/random.h"
#include "ops/common/simd.h"
#include "ops/loaders/picpac/shapes.h"
#include "ops/loaders/picpac/step.h"

namespace tfpicpac::picpac {
namespace {

// Twenty colours of a 3x3x3 cube: all but the greys and the four darkest others.
std::array<double, 4> PaletteColour(uint64_t choice) {
  constexpr int kCells[] = {2, 5, 6, 7, 8, 10, 11, 12, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25};
  const int cell = kCells[choice % std::size(kCells)];
  return {55. + 100 * (cell % 3), 55. + 100 * (cell / 3 % 3), 55. + 100 * (cell / 9), 0};
}

class Rasterize : public Step {
 public:
  explicit Rasterize(const Spec& spec)
      : index_(spec["index"].Integer(-1)),
        copy_(spec["copy"].Integer(-1)),
        channels_(spec["channels"].Integer(1)),
        thickness_(spec["thickness"].Integer(INT32_MIN)),
        depth_(ParseDepth(spec["dtype"])),
        ink_(spec["ink"].Choice<Ink>({"label", "tag", "serial", "palette"})) {}

  void Apply(Work& work, Generator) const override {
    Facet& facet = work.At(index_);
    if (facet.kind == FacetKind::kLabel && !facet.annotation) return;
    const Annotation annotation = std::move(work.AnnotationAt(index_));
    facet.annotation.reset();
    if (copy_ >= 0) {
      work.PixelsAt(copy_).Settle();
      facet.pixels = Image(work.PixelsAt(copy_));
    } else if (!facet.pixels) {
      facet.pixels = Image::Filled(annotation.size, channels_, depth_, 0, work.arena);
    }
    const Planes& planes = facet.pixels->Unshare();
    double serial = 0;
    for (const Shape& shape : annotation.shapes) {
      ++serial;
      std::array<double, 4> values = ink_ == kTag       ? std::array{shape.tag, shape.tag, shape.tag, 0.}
                                     : ink_ == kSerial  ? std::array{serial, serial, serial, 0.}
                                     : ink_ == kPalette ? PaletteColour(Derive(work.key, serial))
                                                        : shape.label;
      for (double& value : values) value = Saturate(value, facet.pixels->depth());
      Draw(shape, annotation.bias, thickness_, values, planes);
    }
  }

 private:
  enum Ink { kLabel, kTag, kSerial, kPalette };

  int index_, copy_, channels_, thickness_;
  Depth depth_;
  Ink ink_;
};

class Drop : public Step {
 public:
  explicit Drop(const Spec& spec) : index_(spec["index"].Integer(-1)) {}

  void Apply(Work& work, Generator) const override { work.At(index_) = Facet(); }

 private:
  int index_;
};

void RequireOneChannel(const Image& image, Depth depth, int index) {
  if (image.channels() == 1 && image.depth() == depth) return;
  Fail(ErrorKind::kBadArgument, "facet ", index, " must have one channel of ", Name(depth), ", but has ",
       image.channels(), " of ", Name(image.depth()));
}

class Featurize : public Step {
 public:
  explicit Featurize(const Spec& spec) : index_(spec["index"].Integer(-1)) {}

  void Apply(Work& work, Generator) const override {
    Facet& facet = work.At(index_);
    Facet feature{FacetKind::kFeature, {}, {}, {}, 0};
    const bool empty_field = !facet.pixels && facet.annotation && facet.annotation->shapes.empty();
    if (!empty_field) {
      Image& image = work.PixelsAt(index_);
      RequireOneChannel(image, Depth::kF32, index_);
      feature.columns = image.size().width;
      feature.values.resize(size_t(feature.columns) * image.size().height);
      image.Write(feature.values.data(), false, false);
    }
    facet = std::move(feature);
  }

 private:
  int index_;
};

class Mask : public Step {
 public:
  explicit Mask(const Spec& spec)
      : index_(spec["index"].Integer(-1)), like_(spec["ref"].Integer()), value_(spec["value"].Number()) {}

  void Apply(Work& work, Generator) const override {
    Image mask = Image::Filled(work.SizeAt(like_), 1, Depth::kU8, value_, work.arena);
    Facet& facet = index_ < 0 ? work.facets.emplace_back() : work.At(index_);
    facet = {FacetKind::kLabel, std::move(mask), std::move(facet.annotation), {}, 0};
  }

 private:
  int index_, like_;
  double value_;
};

// A square's minimum is the same under every border that repeats the mask's own values, and repeated squares
// make one larger square. A constant border is defined to erode nothing, so it gives that result too.
class ErodeMask : public Step {
 public:
  explicit ErodeMask(const Spec& spec)
      : index_(spec["index"].Integer(-1)), radius_(spec["radius"].Integer() * spec["iterations"].Integer()) {
    spec.Ignore({"border_type"});
  }

  void Apply(Work& work, Generator) const override {
    Image& image = work.PixelsAt(index_);
    RequireOneChannel(image, Depth::kU8, index_);
    for (int axis = 0; axis < 2; ++axis) {
      ErodeColumns(image.Unshare()[0], work.arena);
      image.Transpose();
    }
  }

 private:
  void ErodeColumns(Pixels plane, Arena& arena) const {
    const Pixels before = AllocatePlane(arena, {plane.width, plane.height}, Depth::kU8);
    // Each round joins three windows, so the reach grows threefold.
    for (int64_t done = 0, radius = std::min<int64_t>(radius_, plane.height); done < radius;) {
      const int step = std::min(2 * done + 1, radius - done);
      for (int y = 0; y < plane.height; ++y) std::copy_n(plane.Row(y), plane.width, before.Row(y));
      Vectorized([=] {
        for (int y = 0; y < plane.height; ++y) {
          const uint8_t* above = before.Row(std::max(y - step, 0));
          const uint8_t* below = before.Row(std::min(y + step, plane.height - 1));
          uint8_t* __restrict row = plane.Row(y);
          for (int x = 0; x < plane.width; ++x) row[x] = std::min(row[x], std::min(above[x], below[x]));
        }
      });
      done += step;
    }
  }

  int index_;
  int64_t radius_;
};

class BoxFeature : public Step {
 public:
  explicit BoxFeature(const Spec& spec)
      : index_(spec["index"].Integer(-1)), least_area_(spec["min_area"].Number()) {}

  void Apply(Work& work, Generator) const override {
    const Annotation& annotation = work.AnnotationAt(index_);
    const auto [width, height] = annotation.size;
    Facet feature{FacetKind::kFeature, {}, {}, {}, 6};
    for (const Shape& shape : annotation.shapes) {
      const Box box = shape.Bounds();
      if (box.x1 < 0 || box.y1 < 0 || box.x0 >= width || box.y0 >= height) continue;
      const auto inside = [](double v, int side) { return std::clamp<float>(v, 0, side - 1); };
      const float x0 = inside(box.x0, width), y0 = inside(box.y0, height);
      const float x1 = inside(box.x1, width), y1 = inside(box.y1, height);
      if ((x1 - x0 + 1) * (y1 - y0 + 1) < least_area_) continue;
      feature.values.insert(feature.values.end(), {float(shape.label[0]), float(shape.tag), x0, y0, x1, y1});
    }
    work.facets.push_back(std::move(feature));
  }

 private:
  int index_;
  float least_area_;
};

const StepType kLabelSteps[] = {
    {"rasterize", Make<Rasterize>},  {"drop", Make<Drop>},
    {"featurize", Make<Featurize>},  {"mask", Make<Mask>},
    {"erode_mask", Make<ErodeMask>}, {"box_feature", Make<BoxFeature>},
};

}  // namespace
}  // namespace tfpicpac::picpac
