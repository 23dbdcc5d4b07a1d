#include "ops/targets/heatmaps.h"

#include "ops/geometry/boxes.h"

namespace tfpicpac {
namespace {

constexpr double kReach = 4;

// The Gaussian's factor along one axis, in the cells where it is not 0.
struct Falloff {
  Falloff(double centre, double sigma, int cells, int stride) {
    const double from = std::max(std::ceil((centre - kReach * sigma) / stride - 0.5), 0.0);
    const double to = std::min(std::floor((centre + kReach * sigma) / stride - 0.5), cells - 1.0);
    if (!(from <= to)) return;
    first = from;
    for (int cell = first; cell <= to; ++cell) {
      const double deviations = ((cell + 0.5) * stride - centre) / sigma;
      values.push_back(std::exp(-0.5 * deviations * deviations));
    }
  }

  size_t first = 0;
  std::vector<float> values;
};

}  // namespace

void DrawGaussian(const HeatmapChannel& heatmap, Point centre, Point sigma) {
  const CellGrid& grid = heatmap.grid;
  const Falloff down(centre.y, sigma.y, grid.rows, grid.stride),
      across(centre.x, sigma.x, grid.columns, grid.stride);
  for (size_t i = 0; i < down.values.size(); ++i) {
    float* cell = heatmap.first + ((down.first + i) * grid.columns + across.first) * heatmap.channels;
    for (const float value : across.values)
      *cell = std::max(*cell, down.values[i] * value), cell += heatmap.channels;
  }
}

void DrawCenters(CellGrid grid, int classes, double spread, const std::vector<Box>& boxes,
                 const std::vector<int32_t>& labels, const std::vector<Box>& ignored, CenterMaps maps) {
  std::fill_n(maps.heatmaps, grid.cells() * classes, 0.f);
  std::fill_n(maps.heatmap_weights, grid.cells(), 1.f);
  std::fill_n(maps.sizes, grid.cells() * 2, 0.f);
  std::fill_n(maps.offsets, grid.cells() * 2, 0.f);
  std::fill_n(maps.box_weights, grid.cells(), 0.f);
  for (const Box& box : ignored) {
    if (!HasArea(box)) continue;
    grid.Near((box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2, box.width() / 2, box.height() / 2,
              [&](int row, int column, size_t cell) {
                const double x = (column + 0.5) * grid.stride, y = (row + 0.5) * grid.stride;
                if (x >= box.x0 && x < box.x1 && y >= box.y0 && y < box.y1) maps.heatmap_weights[cell] = 0;
              });
  }
  for (size_t i = 0; i < boxes.size(); ++i) {
    const Box& box = boxes[i];
    const double x = (box.x0 + box.x1) / 2 / grid.stride, y = (box.y0 + box.y1) / 2 / grid.stride;
    if (!HasArea(box) || x < 0 || x >= grid.columns || y < 0 || y >= grid.rows) continue;
    const int column = x, row = y;
    DrawGaussian({grid, maps.heatmaps + labels[i], classes},
                 {(column + 0.5) * grid.stride, (row + 0.5) * grid.stride},
                 {spread * box.width(), spread * box.height()});
    const size_t cell = size_t(row) * grid.columns + column;
    float *size = maps.sizes + 2 * cell, *offset = maps.offsets + 2 * cell;
    if (maps.box_weights[cell] && size[0] * size[1] <= Area(box)) continue;
    maps.box_weights[cell] = maps.heatmap_weights[cell] = 1;
    size[0] = box.height(), size[1] = box.width();
    offset[0] = y - row, offset[1] = x - column;
  }
}

}  // namespace tfpicpac
