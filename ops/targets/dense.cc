#include "ops/targets/dense.h"

#include "ops/common/error.h"

namespace tfpicpac {
namespace {

struct DenseShape {
  explicit DenseShape(const Box& box)
      : x0(box.x0),
        y0(box.y0),
        x1(box.x1),
        y1(box.y1),
        x((x0 + x1) / 2),
        y((y0 + y1) / 2),
        width(x1 - x0),
        height(y1 - y0),
        radius(std::sqrt(width * height) / 2) {}

  float x0, y0, x1, y1, x, y, width, height, radius;
};

float Length(float dx, float dy) { return std::sqrt(double{dx} * dx + double{dy} * dy); }

float Score(const DenseAnchors& options, const DenseShape& shape, int prior, float x, float y) {
  const float dx = shape.x - x, dy = shape.y - y;
  if (options.kind == DenseKind::kPoint) return std::exp(-Length(dx, dy));
  if (options.kind == DenseKind::kCircle) return 1 - Length(dx, dy) / shape.radius;
  if (options.priors.empty()) {
    return std::min(1 - 2 * std::abs(dx) / shape.width, 1 - 2 * std::abs(dy) / shape.height);
  }
  const auto [width, height] = options.priors[prior];
  const float shared = std::max(std::min(shape.x1, x + width / 2) - std::max(shape.x0, x - width / 2), 0.f) *
                       std::max(std::min(shape.y1, y + height / 2) - std::max(shape.y0, y - height / 2), 0.f);
  return shared / (shape.width * shape.height + width * height - shared + 1e-5);
}

// How far from the shape's centre a cell can be and still take it.
Point Reach(const DenseAnchors& options, const DenseShape& shape, int prior) {
  if (options.kind == DenseKind::kPoint) {
    const double reach = -std::log(std::max<double>(options.lower, 1e-46));
    return {reach, reach};
  }
  if (options.kind == DenseKind::kCircle) return {shape.radius, shape.radius};
  const auto [width, height] = options.priors.empty() ? std::array<float, 2>{} : options.priors[prior];
  return {(shape.width + width) / 2, (shape.height + height) / 2};
}

float Weight(const DenseAnchors& options, const DenseShape& shape) {
  if (!options.weighted || options.kind == DenseKind::kPoint) return 1;
  return 1 / (options.kind == DenseKind::kCircle ? shape.radius * shape.radius : shape.width * shape.height);
}

}  // namespace

void DrawDenseAnchors(const DenseAnchors& options, CellGrid grid, const std::vector<Box>& shapes,
                      DenseMaps maps) {
  const int priors = options.per_cell(), params = options.params();
  const size_t count = grid.cells() * priors;
  float* const scores = maps.anchors;  // until the last loop
  std::fill_n(scores, count, 0.f);
  std::fill_n(maps.params, count * params, options.params_default);
  std::fill_n(maps.param_weights, count, 0.f);

  for (const Box& bounds : shapes) {
    const DenseShape shape(bounds);
    const bool has_area = shape.width > 0 && std::isnormal(shape.width * shape.height) && shape.height > 0;
    if (options.kind != DenseKind::kPoint && !has_area) continue;
    const float weight = Weight(options, shape);
    for (int prior = 0; prior < priors; ++prior) {
      const Point reach = Reach(options, shape, prior);
      grid.Near(shape.x, shape.y, reach.x, reach.y, [&](int row, int column, size_t cell) {
        const float x = float(column) * grid.stride, y = float(row) * grid.stride;
        const float score = Score(options, shape, prior, x, y);
        const size_t at = cell * priors + prior;
        if (!(score > scores[at] && score >= options.lower)) return;
        scores[at] = score;
        maps.param_weights[at] = weight;
        const float size = options.kind == DenseKind::kCircle ? shape.radius : shape.width;
        const float values[] = {shape.x - x, shape.y - y, size, shape.height};
        std::copy_n(values, params, maps.params + at * params);
      });
    }
  }

  for (size_t i = 0; i < count; ++i) {
    const bool matched = scores[i] > 0, positive = matched && scores[i] >= options.upper;
    maps.anchor_weights[i] = positive || !matched;
    maps.anchors[i] = positive;
  }
}

void DrawKeypointMaps(CellGrid grid, int classes, float radius, const std::vector<ClassPoint>& points,
                      float* mask, float* offsets) {
  std::fill_n(mask, grid.cells() * classes, 0.f);
  std::fill_n(offsets, grid.cells() * classes * 2, 0.f);
  for (const ClassPoint& point : points) {
    if (point.label < 0 || point.label >= classes) {
      Fail(ErrorKind::kBadData, "a point is of class ", point.label, ", counting from 0, but the maps have ",
           classes, " classes; ask for more");
    }
    grid.Near(point.x, point.y, radius, radius, [&](int row, int column, size_t cell) {
      const float dx = point.x - float(column) * grid.stride, dy = point.y - float(row) * grid.stride;
      if (!(Length(dx, dy) <= radius)) return;
      const size_t at = cell * classes + point.label;
      mask[at] = 1;
      offsets[2 * at] = dx, offsets[2 * at + 1] = dy;
    });
  }
}

}  // namespace tfpicpac
