#include "ops/tiles/grid.h"

#include <algorithm>

#include "ops/common/error.h"

namespace tfpicpac {
namespace {

int64_t Count(TileAxis axis) {
  if (axis.length < 1 || axis.window < 1 || axis.stride < 1) {
    Fail(ErrorKind::kBadArgument, "an image's side, the window and the stride must be at least 1, but are ",
         axis.length, ", ", axis.window, " and ", axis.stride);
  }
  return (std::max<int64_t>(axis.length - axis.window, 0) + axis.stride - 1) / axis.stride + 1;
}

int32_t End(TileAxis axis, int64_t k) {
  return std::min<int64_t>(k * axis.stride + axis.window, axis.length);
}

}  // namespace

std::vector<TileWindow> TileGrid(TileAxis y, TileAxis x) {
  const int64_t rows = Count(y), columns = Count(x);
  if (rows * columns > kMaxTiles) {
    Fail(ErrorKind::kBadArgument, "there would be ", rows * columns, " windows, over the limit of ",
         kMaxTiles, "; use a larger stride");
  }
  std::vector<TileWindow> windows;
  windows.reserve(rows * columns);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      const int32_t y1 = End(y, row), x1 = End(x, column);
      windows.push_back({std::max(y1 - y.window, 0), std::max(x1 - x.window, 0), y1, x1});
    }
  }
  return windows;
}

}  // namespace tfpicpac
