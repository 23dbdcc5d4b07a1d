#include "ops/tiles/grid.h"

#include <algorithm>

#include "ops/common/error.h"

namespace tfpicpac {
namespace {

constexpr int32_t kLongestSide = 1 << 20;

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

void TilePlaces::Check(const char* name, const Shape& shape) const {
  if (positions.shape != Shape{shape[0], 2}) {
    Fail(ErrorKind::kBadArgument, "positions must have a row (top, left) for each window, but has the shape ",
         Tuple(positions.shape), " where ", name, " has ", Tuple(shape));
  }
  for (int64_t i = 0; i < shape[0]; ++i) {
    const int32_t y = positions.data[2 * i], x = positions.data[2 * i + 1];
    if (y < 0 || y >= image.height || x < 0 || x >= image.width) {
      Fail(ErrorKind::kBadArgument, "position ", i, " is ", Tuple({y, x}), ", outside an image of size ",
           Tuple({image.height, image.width}));
    }
  }
}

TileWindow TilePlaces::Window(int64_t i) const {
  const int32_t y = positions.data[2 * i], x = positions.data[2 * i + 1];
  return {y, x, y + std::min(window.height, image.height - y), x + std::min(window.width, image.width - x)};
}

Size ReadSize(const ArrayView<int32_t>& sides, const char* name) {
  if (sides.shape != Shape{2}) {
    Fail(ErrorKind::kBadArgument, name, " must be (height, width), but has the shape ", Tuple(sides.shape));
  }
  if (std::min(sides.data[0], sides.data[1]) < 1 || std::max(sides.data[0], sides.data[1]) > kLongestSide) {
    Fail(ErrorKind::kBadArgument, name, " must have sides from 1 to ", kLongestSide, ", but is ",
         Tuple({sides.data[0], sides.data[1]}));
  }
  return {sides.data[1], sides.data[0]};
}

}  // namespace tfpicpac
