#include "ops/loaders/picpac/shapes.h"

#include <algorithm>
#include <cmath>

#include "ops/common/error.h"
#include "ops/geometry/boxes.h"

namespace tfpicpac::picpac {
namespace {

constexpr int kEllipseVertices = 128;
// Just over a pixel, so that a point halfway between two pixels also lands in the mirror image of its own.
constexpr double kMirrorBias = 1 + 0x1p-12;

std::vector<Control> Corners(float x0, float y0, float x1, float y1) {
  return {{x0, y0}, {x1, y0}, {x1, y1}, {x0, y1}};
}

// `object` is in fractions of the image, unless it is an arect.
Shape Place(const Object& object, float width, float height) {
  Shape shape{object.kind, {}, {}, {}, object.tag};
  shape.label.fill(object.channel_labels.empty() ? object.label + 1 : 0);
  std::copy_n(object.channel_labels.begin(), std::min<size_t>(object.channel_labels.size(), 4),
              shape.label.begin());
  const Box& box = object.box;
  if (object.runs) shape.kind = ShapeKind::kRect;  // all that PicPac sees of a run-length mask
  if (shape.kind == ShapeKind::kRect || shape.kind == ShapeKind::kEllipse) {
    const float x = float(box.x0) * width, y = float(box.y0) * height;
    shape.controls = Corners(x, y, x + float(box.width()) * width, y + float(box.height()) * height);
  } else if (shape.kind == ShapeKind::kPoint) {
    const Box disc = tfpicpac::Bounds(object.rings[0]);
    shape.controls = {{float(disc.x0 + kPointRadius) * width, float(disc.y0 + kPointRadius) * height}};
  } else if (shape.kind == ShapeKind::kRotatedRect) {
    for (const int side : {1, 3, 2, 0}) {
      const Point a = object.rings[0][side], b = object.rings[0][(side + 1) % 4];
      shape.controls.push_back({float((a.x + b.x) / 2), float((a.y + b.y) / 2)});
    }
  } else {
    for (const Polygon& ring : object.rings) {
      for (const Point p : ring) shape.controls.push_back({float(p.x) * width, float(p.y) * height});
      shape.ring_ends.push_back(shape.controls.size());
    }
  }
  return shape;
}

void Refit(Shape& shape) {
  const std::vector<Control>& c = shape.controls;
  const float area =
      std::hypot(c[1].x - c[0].x, c[1].y - c[0].y) * std::hypot(c[2].x - c[1].x, c[2].y - c[1].y);
  const Box box = shape.ControlBounds();
  const float width = box.width(), height = box.height();
  const double trim = (1 - std::sqrt((area + 1) / (width * height + 1))) / 2;
  shape.controls =
      Corners(box.x0 + trim * width, box.y0 + trim * height, box.x1 - trim * width, box.y1 - trim * height);
}

void CheckRange(const Shape& shape) {
  for (const Control p : shape.controls) {
    if (std::abs(p.x) <= kMaxCoordinate && std::abs(p.y) <= kMaxCoordinate) continue;
    Fail(ErrorKind::kBadData, "a shape lies over ", kMaxCoordinate,
         " pixels away; coordinates are fractions of the image's sides");
  }
}

}  // namespace

Box Shape::ControlBounds() const {
  Box box{INFINITY, INFINITY, -INFINITY, -INFINITY};
  for (const Control p : controls) box = Enclosing(box, {p.x, p.y, p.x, p.y});
  return box;
}

Box Shape::Bounds() const {
  return kind == ShapeKind::kRotatedRect ? tfpicpac::Bounds(Rings()[0]) : ControlBounds();
}

std::vector<Polygon> Shape::Rings() const {
  std::vector<Polygon> rings(std::max<size_t>(ring_ends.size(), 1));
  if (kind == ShapeKind::kEllipse) {
    const Box box = ControlBounds();
    for (int i = 0; i < kEllipseVertices; ++i) {
      const double angle = 2 * M_PI * i / kEllipseVertices;
      rings[0].push_back({box.x0 + box.width() * (1 + std::cos(angle)) / 2,
                          box.y0 + box.height() * (1 + std::sin(angle)) / 2});
    }
  } else if (kind == ShapeKind::kRotatedRect) {
    const Point across{(controls[2].x - controls[3].x) / 2.0, (controls[2].y - controls[3].y) / 2.0};
    for (const auto& [end, sign] : {std::pair{0, 1}, {0, -1}, {1, -1}, {1, 1}}) {
      rings[0].push_back({controls[end].x + sign * across.x, controls[end].y + sign * across.y});
    }
  } else {
    for (size_t i = 0, ring = 0; i < controls.size(); ++i) {
      if (!ring_ends.empty() && i == ring_ends[ring]) ++ring;
      rings[ring].push_back({controls[i].x, controls[i].y});
    }
  }
  return rings;
}

Annotation::Annotation(Bytes json, Size size) : size(size) {
  // Fractions are multiplied here and not by the parser, since float32 decides which way halves round.
  for (const Object& object : ParseAnnotation(json, {1, 1})) {
    CheckRange(shapes.emplace_back(Place(object, size.width, size.height)));
  }
}

void Annotation::Move(const Matrix& matrix, Size to) {
  size = to;
  for (Shape& shape : shapes) {
    for (Control& control : shape.controls) {
      const Point moved = matrix({control.x, control.y});
      control = {float(moved.x), float(moved.y)};
    }
    CheckRange(shape);
    if (shape.kind == ShapeKind::kRect || shape.kind == ShapeKind::kEllipse) Refit(shape);
  }
}

void Annotation::Mirror(bool horizontally) {
  Move(
      horizontally ? Matrix::Affine(-1, 0, size.width, 0, 1, 0) : Matrix::Affine(1, 0, 0, 0, -1, size.height),
      size);
  double& along = horizontally ? bias.x : bias.y;
  along = kMirrorBias - along;
}

void Annotation::Warp(const Matrix& matrix, Size to) {
  Move(matrix, to);
  const Point moved = matrix(bias), origin = matrix({0, 0});
  bias = {moved.x - origin.x, moved.y - origin.y};
}

}  // namespace tfpicpac::picpac
