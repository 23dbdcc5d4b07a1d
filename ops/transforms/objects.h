// A sample's objects as they lie in the output.
#pragma once

#include <vector>

#include "ops/geometry/polygon.h"
#include "ops/sample/class_tables.h"
#include "ops/transforms/coverage.h"

namespace tfpicpac {

// Coordinates are pixels of the output. It points into the layout, and must not outlive it.
struct PlacedObject {
  const Object* source;  // as it is stored, with its crowd and difficult flags
  const Placement* placement;
  int32_t label = 0;  // the dataset's class number, once ObjectRules has seen it
  Box box;            // of what is in view: inside the output
  // With left and right swapped if it is mirrored. Those out of view have become (0, 0, 0).
  std::vector<Keypoint> keypoints;
};

// Every object of which something is in view, without labels or keypoints. An object keeps its stored box,
// clipped, unless it has an outline that is cut, distorted, or turned by other than right angles: then it
// gets the outline's. What is left of a cut one counts only as far as it covers pixels.
std::vector<PlacedObject> Place(const Layout& layout);

// The dataset's options for objects.
class ObjectRules {
 public:
  explicit ObjectRules(const Spec& all);

  // The objects that count, in stored order. Throws if a border has made mirror images that nothing labels.
  std::vector<PlacedObject> Select(const Layout& layout) const;

  void KeepCrowds() { ignore_crowds_ = false; }
  bool Ignores(const Object& object) const;
  // -1 for one of PicPac's background shapes.
  int32_t Class(const Object& object, const Sample& sample) const;

 private:
  bool Keeps(const PlacedObject& object) const;
  std::vector<Keypoint> MoveKeypoints(const Object& object, const Placement& placement) const;

  ClassTables classes_;
  double min_visibility_ = 0, min_size_ = 0;
  bool ignore_crowds_ = false, ignore_difficult_ = false;
  bool needs_pixels_ = false;  // each object gets a mask, which must not be empty
  std::vector<int> flip_;      // in a mirror image, keypoint k is the one that was flip_[k]
};

}  // namespace tfpicpac
