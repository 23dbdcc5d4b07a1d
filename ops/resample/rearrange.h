// Moving values without changing them.
#pragma once

#include "ops/resample/planes.h"

namespace tfpicpac {

// Spreads the first `wanted` channels of `count` interleaved pixels over rows that lie `spacing` apart, last
// pixel first if `mirror`. It reads and writes nothing beyond them.
void Deinterleave(const uint8_t* from, int count, int channels, int wanted, bool mirror, uint8_t* to,
                  size_t spacing);

Pixels Transpose(const Pixels& plane, Arena& arena);

}  // namespace tfpicpac
