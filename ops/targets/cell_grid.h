// The cells of a dense target.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace tfpicpac {

struct CellGrid {
  int rows = 0, columns = 0;
  int stride = 1;  // pixels from one cell to the next

  size_t cells() const { return size_t(rows) * columns; }

  // Calls visit(row, column, cell) for at least every cell whose point (column, row) * stride is within reach
  // of (x, y). None is if any argument is NaN.
  template <typename Visit>
  void Near(double x, double y, double reach_x, double reach_y, Visit visit) const {
    const double left = std::floor((x - reach_x) / stride), right = std::ceil((x + reach_x) / stride);
    const double top = std::floor((y - reach_y) / stride), bottom = std::ceil((y + reach_y) / stride);
    if (!(left < columns && right >= 0 && top < rows && bottom >= 0)) return;
    const int last_row = std::min<double>(bottom, rows - 1),
              last_column = std::min<double>(right, columns - 1);
    for (int row = std::max(top, 0.0); row <= last_row; ++row) {
      for (int column = std::max(left, 0.0); column <= last_column; ++column) {
        visit(row, column, size_t(row) * columns + column);
      }
    }
  }
};

}  // namespace tfpicpac
