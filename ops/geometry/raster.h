// The pixels of a polygon.
#pragma once

#include <functional>

#include "ops/geometry/polygon.h"

namespace tfpicpac {

// Takes the columns [x0, x1) of row y, which are never none.
using SpanUser = std::function<void(int y, int x0, int x1)>;

// Passes on the pixels of an image of `size` whose centres are inside by the even-odd rule, top row first. A
// centre on an edge goes to the polygon right of it or below it, so neighbours leave no gap and share
// nothing.
void Rasterise(const Polygon& polygon, Size size, const SpanUser& use);

}  // namespace tfpicpac
