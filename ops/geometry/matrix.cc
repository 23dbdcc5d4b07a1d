#include "ops/geometry/matrix.h"

#include <cmath>

namespace tfpicpac {

Matrix Matrix::Rotation(double degrees) {
  double cos = std::cos(degrees * M_PI / 180), sin = std::sin(degrees * M_PI / 180);
  if (std::fmod(degrees, 90) == 0) cos = std::round(cos), sin = std::round(sin);
  return Affine(cos, sin, 0, -sin, cos, 0);
}

Matrix Matrix::Homography(Size size, const std::array<Point, 4>& corners) {
  // The unit square's map in closed form (Heckbert, "Fundamentals of Texture Mapping and Image Warping",
  // 1989).
  const auto [a, b, c, d] = corners;
  const Point sum{a.x - b.x + c.x - d.x, a.y - b.y + c.y - d.y};
  const Point u{b.x - c.x, b.y - c.y}, v{d.x - c.x, d.y - c.y};
  const double cross = u.x * v.y - u.y * v.x;
  const double g = (sum.x * v.y - sum.y * v.x) / cross, h = (u.x * sum.y - u.y * sum.x) / cross;
  const Matrix from_square{{{b.x - a.x + g * b.x, d.x - a.x + h * d.x, a.x},
                            {b.y - a.y + g * b.y, d.y - a.y + h * d.y, a.y},
                            {g, h, 1}}};
  return from_square * Scaling(1.0 / size.width, 1.0 / size.height);
}

Matrix Matrix::operator*(const Matrix& first) const {
  Matrix product;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      product.m[i][j] = m[i][0] * first.m[0][j] + m[i][1] * first.m[1][j] + m[i][2] * first.m[2][j];
    }
  }
  return product;
}

double Matrix::Determinant() const {
  return m[0][0] * (m[1][1] * m[2][2] - m[1][2] * m[2][1]) -
         m[0][1] * (m[1][0] * m[2][2] - m[1][2] * m[2][0]) +
         m[0][2] * (m[1][0] * m[2][1] - m[1][1] * m[2][0]);
}

Matrix Matrix::Inverse() const {
  const double determinant = Determinant();
  Matrix inverse;
#pragma GCC unroll 3
  for (int i = 0; i < 3; ++i) {
#pragma GCC unroll 3
    for (int j = 0; j < 3; ++j) {
      const int r1 = (j + 1) % 3, r2 = (j + 2) % 3, c1 = (i + 1) % 3, c2 = (i + 2) % 3;
      inverse.m[i][j] = (m[r1][c1] * m[r2][c2] - m[r1][c2] * m[r2][c1]) / determinant;
    }
  }
  return inverse;
}

Point Matrix::Stretch(Point p) const {
  const double w = m[2][0] * p.x + m[2][1] * p.y + m[2][2];
  const Point q = (*this)(p);
  const auto along = [&](int j) {
    const double x = m[0][j] - q.x * m[2][j], y = m[1][j] - q.y * m[2][j];
    return std::sqrt(x * x + y * y) / std::abs(w);
  };
  return {along(0), along(1)};
}

bool Matrix::IsExact() const {
  return (KeepsAxes() || SwapsAxes()) && m[2][2] == 1 && std::abs(m[0][0] + m[0][1]) == 1 &&
         std::abs(m[1][0] + m[1][1]) == 1 && m[0][2] == std::floor(m[0][2]) && m[1][2] == std::floor(m[1][2]);
}

}  // namespace tfpicpac
