// PicPac's dense anchors and keypoint maps. As there, geometry is float32, and cell (row, column) sits at the
// pixel position (column, row) * stride.
#pragma once

#include <array>
#include <vector>

#include "ops/common/spec.h"
#include "ops/geometry/polygon.h"
#include "ops/targets/cell_grid.h"

namespace tfpicpac {

enum class DenseKind { kPoint, kCircle, kBox };

struct DenseAnchors {
  DenseKind kind = DenseKind::kBox;
  float lower = 0.4f, upper = 0.6f;          // a best score between the two is ignored
  bool weighted = false;                     // parameters weigh less for larger shapes
  float params_default = 0;                  // where there is no shape
  std::vector<std::array<float, 2>> priors;  // width and height; for boxes only

  int per_cell() const { return priors.empty() ? 1 : priors.size(); }
  // dx and dy; then a circle's radius, or a box's width and height.
  int params() const { return 2 + static_cast<int>(kind); }
};

// Each is [rows, columns, per_cell], but `params`, which is [rows, columns, per_cell * params].
struct DenseMaps {
  float *anchors, *anchor_weights, *params, *param_weights;
};

// Each cell and prior takes the shape that scores highest there, the first on ties. Shapes are given by their
// bounds; a point is the centre of its own. Circles and boxes without an area match nothing.
void DrawDenseAnchors(const DenseAnchors& options, CellGrid grid, const std::vector<Box>& shapes,
                      DenseMaps maps);

struct ClassPoint {
  float x = 0, y = 0;
  int label = 0;  // from 0
};

// Cells within `radius` pixels of a point get 1 in `mask`, [rows, columns, classes], and the point's (dx, dy)
// in `offsets`, [rows, columns, 2 * classes]. Later points win. A label outside the classes is kBadData.
void DrawKeypointMaps(CellGrid grid, int classes, float radius, const std::vector<ClassPoint>& points,
                      float* mask, float* offsets);

// From a list of [width, height].
inline std::vector<std::array<float, 2>> ParsePriors(const Spec& list) {
  std::vector<std::array<float, 2>> priors;
  for (const Spec& prior : list.Items())
    priors.push_back({float(prior[0].Number()), float(prior[1].Number())});
  return priors;
}

}  // namespace tfpicpac
