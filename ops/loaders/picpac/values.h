// PicPac's four types of value (uint8, uint16, int32 and float32), and the planes that hold them, which are
// uint8, int32 or float32.
#pragma once

#include "ops/common/dtype.h"
#include "ops/resample/planes.h"

namespace tfpicpac::picpac {

DType TypeOf(Depth depth);

// The planes that hold every value of a type.
inline Depth StoredAs(Depth depth) { return depth == Depth::kU16 ? Depth::kF32 : depth; }

// The nearest value of a type, with ties to even.
double Saturate(double value, Depth depth);

// The same in place, for a type of whole numbers.
void RoundValues(float* values, size_t count, Depth depth);

// One channel of interleaved pixels, brought to `depth`. Bytes stay bytes.
Pixels ExtractPlane(const Pixels& pixels, int channel, Depth depth, Arena& arena);

Pixels FilledPlane(Size size, Depth depth, double value, Arena& arena);

// A plane of the type `stored`, which must be able to hold the values. It may be the input.
Pixels CastPlane(const Pixels& plane, Depth stored, Arena& arena);

// All the values, in the planes' own type and without gaps.
void WritePlanes(const Planes& planes, bool channels_first, void* to);

}  // namespace tfpicpac::picpac
