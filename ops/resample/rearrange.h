// Moving values without changing them.
#pragma once

#include <vector>

#include "ops/geometry/warp.h"
#include "ops/resample/planes.h"

namespace tfpicpac {

// Spreads the first `wanted` channels of `count` interleaved pixels over rows that lie `spacing` apart, last
// pixel first if `mirror`. It reads and writes nothing beyond them.
void Deinterleave(const uint8_t* from, int count, int channels, int wanted, bool mirror, uint8_t* to,
                  size_t spacing);

Pixels Transpose(const Pixels& plane, Arena& arena);

// The `count` indices from `first` along a side of `extent`. Outside it, a constant border gives -1.
std::vector<int> BorderedIndices(int first, int count, int extent, Border border);

// Output (r, c) is input (rows[r], columns[c]), or `fill` if either is -1. Values have 1 or 4 bytes, and
// are moved as bits, so labels of any type stay exact.
Pixels Gather(const Pixels& plane, const std::vector<int>& columns, const std::vector<int>& rows, double fill,
              Arena& arena);

}  // namespace tfpicpac
