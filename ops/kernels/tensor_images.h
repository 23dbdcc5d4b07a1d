// A batch of images that arrives as a tensor.
#pragma once

#include "ops/kernels/kernel.h"

namespace tfpicpac {

// Returns how many strings, or arrays along the first axis, the tensor holds.
int64_t CountImages(const Input& images);

// Each of these checks that there are `count` images, and keeps the tensors alive. `name` is for messages.

// Encoded images, or an array [batch, height, width, channels].
SampleTable::Images TensorImages(const char* name, const Input& images, int64_t count);

// Arrays one after another, each with its height, width and channels in a row of `shapes`.
SampleTable::Images PackedImages(const char* name, const Input& values, const Input& shapes, int64_t count);

// Refuses a batch of 8-bit files and deeper ones.
void RequireOneDepth(const Strings& files);

}  // namespace tfpicpac
