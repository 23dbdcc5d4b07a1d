// The transforms and the options that decide pixels. It draws a sample's plans, and renders them.
#pragma once

#include <vector>

#include "ops/sample/sample.h"
#include "ops/transforms/collage.h"
#include "ops/transforms/objects.h"
#include "ops/transforms/step.h"

namespace tfpicpac {

using ActionCursor = std::vector<Action>::const_iterator;

class Pipeline {
 public:
  explicit Pipeline(const Spec& spec);

  int views() const { return static_cast<int>(views_.size()); }

  // Reads the image's header into the sample.
  void Inspect(Sample& sample) const;

  // A plan that has taken no steps. The sample must outlive it.
  Plan Begin(const Sample& sample, Partners* partners) const;

  // A plan for each view.
  std::vector<Plan> Draw(const Sample& sample, uint64_t key, Partners* partners = nullptr) const;

  // A canvas for each plan. Plans that mix in no other image share one decode.
  std::vector<Canvas> Render(const std::vector<Plan>& plans, Arena& arena) const;

  const ObjectRules& object_rules() const { return object_rules_; }

 private:
  using Actions = std::vector<Action>;

  Canvas Render(const Sample& sample, const Actions& actions, Arena& arena) const;
  Canvas Assemble(const Collage& collage, Arena& arena) const;
  // The actions have no pastes.
  std::vector<Canvas> RenderAlone(const Sample& sample, const std::vector<const Actions*>& views,
                                  Arena& arena) const;
  int ChannelsFor(const Sample& sample) const;
  void RunActions(Canvas& canvas, ActionCursor next, ActionCursor end) const;

  Sequence shared_;
  std::vector<Sequence> views_;
  ObjectRules object_rules_;
  int channels_;     // 0 for those stored
  bool keep_bands_;  // whether an image of bands keeps them all, whatever `channels_` is
  // Off in the older loaders, and in models that were saved with version 1 of the spec. They ignore opacity,
  // a stated white, no-data values, and an orientation that is kept as text.
  bool obey_opacity_;
  bool upright_;
  bool rescale_;         // whether values are brought to the 0-255 scale when they are decoded
  bool rescale_photos_;  // the same for deep photos alone, in a set of 8-bit images
  float white_;          // of images deeper than 8 bits, if the user has stated it; or else 0
  bool fuse_;            // off, each geometric step is resampled by itself: the reference for tests
  int64_t max_pixels_;
};

}  // namespace tfpicpac
