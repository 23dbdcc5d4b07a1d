// A training target: the arrays that are made from one image's objects. The dataset's output, the graph op
// and the binding all work through this.
#pragma once

#include <functional>

#include "ops/common/array.h"
#include "ops/geometry/box_format.h"
#include "ops/labels/annotation.h"

namespace tfpicpac {

// One image's objects, in pixels.
struct Truth {
  std::vector<int32_t> labels;                   // none negative
  std::vector<Box> boxes;                        // one for each label, unless the target is of keypoints
  std::vector<std::vector<Keypoint>> keypoints;  // one list for each label, or none at all
  std::vector<Box> ignored;  // crowds and the like, which are neither object nor background
};

// Padded objects, with or without sides for a batch in front.
struct TruthArrays {
  ArrayView<double> geometry;  // boxes [n, 4], or keypoints [n, k, 3]
  ArrayView<int32_t> labels;   // [n], negative for padding, or one number for all
  ArrayView<bool> crowd;       // likewise
};

struct Target {
  struct Part {
    const char* name;
    DType type;
    Shape shape;
  };

  Size image;
  bool of_keypoints = false;
  std::vector<Part> parts;
  // Fills an array for each part. Any number of threads may call it.
  std::function<void(const Truth& truth, void* const* arrays)> write;
  std::shared_ptr<BufferPool> buffers = std::make_shared<BufferPool>();

  std::vector<Array> Encode(const TruthArrays& arrays, const BoxFormat& format) const;
};

// From the options of a class in tfpicpac.targets.
Target MakeTarget(const Spec& spec);

// The same for images of another size than its own.
Target MakeTargetFor(const Spec& spec, Size image);

}  // namespace tfpicpac
