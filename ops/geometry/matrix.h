// Points and projective maps. x runs right and y down, and pixel (row r, column c) covers [c, c+1) x [r,
// r+1).
#pragma once

#include <array>

namespace tfpicpac {

struct Point {
  double x = 0, y = 0;
};

struct Size {
  int width = 0, height = 0;

  bool operator==(Size other) const { return width == other.width && height == other.height; }
  bool operator!=(Size other) const { return !(*this == other); }
  Point centre() const { return {width / 2.0, height / 2.0}; }
  std::array<Point, 4> corners() const {
    const double w = width, h = height;
    return {{{0, 0}, {w, 0}, {w, h}, {0, h}}};
  }
};

// Maps the column vector (x, y, 1). `a * b` applies b first.
struct Matrix {
  double m[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

  static Matrix Affine(double xx, double xy, double x0, double yx, double yy, double y0) {
    return {{{xx, xy, x0}, {yx, yy, y0}, {0, 0, 1}}};
  }
  static Matrix Translation(double x, double y) { return Affine(1, 0, x, 0, 1, y); }
  static Matrix Scaling(double x, double y) { return Affine(x, 0, 0, 0, y, 0); }
  // Anticlockwise on the screen, about the origin.
  static Matrix Rotation(double degrees);
  // Takes the corners of `size`, clockwise from the top left, to those of a convex quadrilateral.
  static Matrix Homography(Size size, const std::array<Point, 4>& corners);

  Matrix operator*(const Matrix& first) const;
  Point operator()(Point p) const {
    const double w = m[2][0] * p.x + m[2][1] * p.y + m[2][2];
    return {(m[0][0] * p.x + m[0][1] * p.y + m[0][2]) / w, (m[1][0] * p.x + m[1][1] * p.y + m[1][2]) / w};
  }

  double Determinant() const;
  Matrix Inverse() const;
  // How long a unit step along x, and one along y, becomes near `p`.
  Point Stretch(Point p) const;

  bool IsAffine() const { return m[2][0] == 0 && m[2][1] == 0; }
  bool KeepsAxes() const { return IsAffine() && m[0][1] == 0 && m[1][0] == 0; }
  bool SwapsAxes() const { return IsAffine() && m[0][0] == 0 && m[1][1] == 0; }
  // Whether pixels land on pixels: a shift by whole pixels, a flip or a quarter turn.
  bool IsExact() const;
};

}  // namespace tfpicpac
