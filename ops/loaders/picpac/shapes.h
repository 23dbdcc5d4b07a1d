// An annotation as PicPac holds it: control points in float32 pixels, which transforms move.
#pragma once

#include <array>
#include <vector>

#include "ops/labels/annotation.h"
#include "ops/resample/planes.h"

namespace tfpicpac::picpac {

struct Control {
  float x, y;
};

struct Shape {
  ShapeKind kind;
  // The corners of a rect or an ellipse's box, clockwise from the top left; the middles of an arect's sides,
  // in opposite pairs; or the vertices.
  std::vector<Control> controls;
  std::vector<size_t> ring_ends;  // of a polygon's rings, in `controls`
  std::array<double, 4> label;
  double tag;

  Box ControlBounds() const;
  // The closed lines that the shape is drawn by. A point's is the point.
  std::vector<Polygon> Rings() const;
  // Of the whole shape: unlike ControlBounds, this takes in an arect's corners.
  Box Bounds() const;
};

struct Annotation {
  // `json` is untrusted.
  Annotation(Bytes json, Size size);

  // `matrix` is affine. Rects and ellipses stay upright, and keep their area.
  void Move(const Matrix& matrix, Size to);
  void Mirror(bool horizontally);
  // A move that carries the pixel grid along, such as a turn.
  void Warp(const Matrix& matrix, Size to);

  std::vector<Shape> shapes;
  Size size;
  // A point is drawn in the pixel that `point - bias` rounds to. A mirror takes x to W - x but pixel x to
  // W - 1 - x, and this difference keeps what is drawn on the pixels that it marked.
  Point bias;
};

// Draws a shape as OpenCV does for PicPac: vertices are rounded to pixels, and a fill includes its outline.
// The engine's own masks sample pixel centres, which gives shapes half a pixel less on every side.
// Paints the first four planes with `values`, which they can hold. A negative `thickness` fills the shape.
void Draw(const Shape& shape, Point bias, int thickness, const std::array<double, 4>& values,
          const Planes& planes);

}  // namespace tfpicpac::picpac
