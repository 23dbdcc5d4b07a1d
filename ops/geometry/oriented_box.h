// Rectangles at any angle, and the least one around some points. Angles are degrees clockwise on the screen,
// from the x axis, as in OpenCV's RotatedRect.
#pragma once

#include "ops/geometry/polygon.h"

namespace tfpicpac {

struct OrientedBox {
  Point centre;
  double width = 0, height = 0;
  double angle = 0;  // of the width

  Polygon corners() const;
};

// The map that turns the direction `angle` into the x axis.
inline Matrix Levelling(double angle) { return Matrix::Rotation(angle); }

double AngleOf(Point from, Point to);

// Returns the rectangle that Levelling(angle) takes to `levelled`, in its one form: the width is the longer
// side, and the angle is in [-90, 90), or for a square in [-45, 45).
OrientedBox Oriented(const Box& levelled, double angle);

// Its vertices run clockwise on the screen, and no three are in line.
Polygon ConvexHull(Polygon points);

// The angle of a side of the rectangle of least area around a convex hull (Toussaint, 1983).
double LeastAreaAngle(const Polygon& hull);

}  // namespace tfpicpac
