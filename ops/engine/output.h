// One of the arrays that a batch can deliver.
#pragma once

#include <functional>

#include "ops/common/array.h"
#include "ops/common/registry.h"
#include "ops/engine/job.h"

namespace tfpicpac {

// Writes a job's part of an output. If a job fails, its stand-in writes the same index again.
using Output = std::function<void(Job& job, Stack& stack, int64_t index)>;

// A static OutputKind makes an output known by name. Its function gets the output's own options, and the
// whole spec.
using OutputKind = Registered<Output(const Spec& output, const Spec& all)>;

Output MakeOutput(const Spec& output, const Spec& all);

// Returns the option `shape`, which is one sample's.
inline Shape ShapeOption(const Spec& output) { return output["shape"].Integers<int64_t>(); }

// Throws unless the output's options give it this type.
void RequireType(const Spec& output, DType type);

}  // namespace tfpicpac
