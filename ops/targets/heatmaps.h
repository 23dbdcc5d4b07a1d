// Gaussian heatmaps. Cell (row, column) covers the pixels from (column, row) * stride to the next cell's.
#pragma once

#include <cstdint>

#include "ops/geometry/polygon.h"
#include "ops/targets/cell_grid.h"

namespace tfpicpac {

// One channel of a [rows, columns, channels] array.
struct HeatmapChannel {
  CellGrid grid;
  float* first;
  int channels;
};

// Raises each cell to at least the value at its centre of a Gaussian with peak 1, out to four deviations.
// `centre` and `sigma` are in pixels.
void DrawGaussian(const HeatmapChannel& heatmap, Point centre, Point sigma);

// Each is [rows, columns], with the depth given.
struct CenterMaps {
  float* heatmaps;         // classes
  float* heatmap_weights;  // 0 in the ignored regions, but for objects' centres
  float* sizes;            // 2: height and width in pixels
  float* offsets;          // 2: y and x of the centre within its cell, from 0 to 1
  float* box_weights;      // 1 where sizes and offsets are set
};

// Each box peaks at exactly 1 in the cell of its centre, with deviations of `spread` times its sides. Where
// centres share a cell, the smallest box sets its size. Labels must be among the classes.
void DrawCenters(CellGrid grid, int classes, double spread, const std::vector<Box>& boxes,
                 const std::vector<int32_t>& labels, const std::vector<Box>& ignored, CenterMaps maps);

}  // namespace tfpicpac
