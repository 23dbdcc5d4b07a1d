// A batch's objects that arrive as tensors, padded to one number of rows for each image.
#pragma once

#include <optional>

#include "ops/geometry/box_format.h"
#include "ops/kernels/kernel.h"

namespace tfpicpac {

// Each shape starts with [batch, rows]. A row whose label is negative is padding.
struct ObjectTensors {
  Input labels;                           // float32
  std::optional<Input> boxes;             // float32 [..., 4]
  std::optional<BoxFormat> box_format;    // of those
  std::optional<Input> oriented_boxes;    // float32 [..., 5]
  std::optional<Input> keypoints;         // float32 [..., keypoints, 3]
  std::optional<Input> masks;             // uint8 [..., height, width]
  std::optional<Input> crowd, difficult;  // bool

  // Throws unless the types and shapes are those above, and the boxes can be in their format's unit.
  void Check(int64_t batch_size) const;

  // Returns one image's objects. The tensors must have passed Check.
  std::vector<Object> Read(int64_t image, Size size) const;
};

}  // namespace tfpicpac
