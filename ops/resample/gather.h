// Copying chosen rows and columns of a plane. Values are moved as bits, so labels of any type stay exact.
#pragma once

#include <vector>

#include "ops/geometry/warp.h"
#include "ops/resample/planes.h"

namespace tfpicpac {

// The `count` indices from `first` along a side of `extent`. Outside it, a constant border gives -1.
std::vector<int> BorderedIndices(int first, int count, int extent, Border border);

// Output (r, c) is input (rows[r], columns[c]), or `fill` if either is -1. Values have 1 or 4 bytes.
Pixels Gather(const Pixels& plane, const std::vector<int>& columns, const std::vector<int>& rows, double fill,
              Arena& arena);

}  // namespace tfpicpac
