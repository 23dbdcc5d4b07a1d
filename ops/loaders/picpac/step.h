// PicPac's transforms, and the sample that they work on. tfpicpac/loaders/picpac/_transforms.py checks a
// transform's parameters and fills in their defaults.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ops/common/registry.h"
#include "ops/loaders/picpac/generator.h"
#include "ops/loaders/picpac/image.h"
#include "ops/loaders/picpac/shapes.h"

namespace tfpicpac::picpac {

enum class FacetKind { kNone, kImage, kLabel, kFeature };

struct Facet {
  FacetKind kind = FacetKind::kNone;
  // An image has pixels. A label has pixels, shapes or both.
  std::optional<Image> pixels;
  std::optional<Annotation> annotation;
  // A feature's rows.
  std::vector<float> values;
  int columns = 0;

  static Facet Of(FacetKind kind, Image image) { return {kind, std::move(image), {}, {}, 0}; }

  bool spatial() const { return pixels || annotation; }
  Size size() const { return pixels ? pixels->size() : annotation->size; }
};

struct Work {
  std::vector<Facet> facets;
  uint64_t key;  // for random choices that must leave the generator alone
  Arena& arena;

  // These throw if there is no such facet, or if it lacks what is asked for. -1 is the last.
  Facet& At(int index);
  Image& PixelsAt(int index);
  Annotation& AnnotationAt(int index);
  Size SizeAt(int index);
};

// Geometric steps move images, label images and shapes alike, and treat each facet by its own size.
template <typename Change>
void ForEachSpatial(Work& work, Change change) {
  for (Facet& facet : work.facets) {
    if (facet.spatial()) change(facet);
  }
}

class Step {
 public:
  virtual ~Step() = default;

  // How many numbers each sample takes from the stream's generator, whether or not Apply uses them.
  virtual int draws() const { return 0; }

  virtual void Apply(Work& work, Generator random) const = 0;
};

// Steps that run one after another. Their errors gain the transform's name.
class Sequence : public Step {
 public:
  explicit Sequence(const Spec& steps);

  int size() const { return steps_.size(); }
  int draws() const override { return draws_; }
  void Apply(Work& work, Generator random) const override { ApplyChosen(work, random, {}); }

  // `left_out` has a flag for each step, or is empty.
  void ApplyChosen(Work& work, Generator random, const std::vector<bool>& left_out) const;

 private:
  std::vector<std::pair<std::string, std::unique_ptr<Step>>> steps_;
  int draws_ = 0;
};

// A static StepType makes a step known by name.
using StepType = Registered<std::unique_ptr<Step>(const Spec&)>;

// Readers of the parameters that steps share.
struct Interval {
  explicit Interval(const Spec& pair) : low(pair[0].Number()), high(pair[1].Number()) {}
  float Draw(Generator& random) const { return random.Uniform(low, high); }

  float low, high;
};
Border ParseBorder(const Spec& step);
Depth ParseDepth(const Spec& name);

}  // namespace tfpicpac::picpac
