// The transforms and the options that decide pixels. It draws a sample's plans, and renders them.
#pragma once

#include <vector>

#include "ops/engine/sample.h"
#include "ops/transforms/step.h"

namespace tfpicpac {

class Pipeline {
 public:
  explicit Pipeline(const Spec& spec);

  int views() const { return static_cast<int>(views_.size()); }
  // Whether values are brought to the 0-255 scale when they are decoded.
  bool rescales() const { return rescale_; }

  // A view's size for every upright input of this size; see Step::FixedSize.
  Size FixedSize(int view, Size input) const { return views_.at(view).FixedSize(shared_.FixedSize(input)); }

  // Reads the image's header into the sample.
  void Inspect(Sample& sample) const;

  // A plan for each view. The sample must outlive them.
  std::vector<Plan> Draw(const Sample& sample, uint64_t key) const;

  // A canvas for each plan, from one decode.
  std::vector<Canvas> Render(const std::vector<Plan>& plans, Arena& arena) const;

 private:
  Sequence shared_;
  std::vector<Sequence> views_;
  int channels_;  // 0 for those stored
  bool upright_, rescale_;
  bool fuse_;  // off, each geometric step is resampled by itself: the reference for tests
  int64_t max_pixels_;
};

}  // namespace tfpicpac
