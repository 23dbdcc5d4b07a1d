// Overlapping windows that cover an image, placed as mmsegmentation's sliding-window inference places them.
#pragma once

#include <cstdint>
#include <vector>

#include "ops/common/array.h"
#include "ops/geometry/matrix.h"

namespace tfpicpac {

constexpr int64_t kMaxTiles = 1 << 24;

// Ends are exclusive.
struct TileWindow {
  int32_t y0 = 0, x0 = 0, y1 = 0, x1 = 0;
};

struct TileAxis {
  int32_t length = 0, window = 1, stride = 1;
};

// Row by row. Along each axis windows start a stride apart, and the last moves back to end with the image. A
// window is cut short only where the image is smaller than it.
std::vector<TileWindow> TileGrid(TileAxis y, TileAxis x);

// Where some windows lie in their image.
struct TilePlaces {
  ArrayView<int32_t> positions;  // [n, 2]: each window's top and left
  Size image, window;

  // Throws unless each window starts inside the image, and the array `name` has a row for each.
  void Check(const char* name, const Shape& shape) const;

  // The part inside the image.
  TileWindow Window(int64_t i) const;
};

// From [height, width].
Size ReadSize(const ArrayView<int32_t>& sides, const char* name);

}  // namespace tfpicpac
