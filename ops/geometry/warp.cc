#include "ops/geometry/warp.h"

namespace tfpicpac {

Warp Upright(Size stored, int orientation) {
  static const Sampling kPlain;
  const bool transposed = orientation >= 5;
  const bool mirror_x = orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7;
  const bool mirror_y = orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8;
  const Size size = transposed ? Size{stored.height, stored.width} : stored;
  const Matrix mirror = Matrix::Affine(mirror_x ? -1 : 1, 0, mirror_x ? size.width : 0,  //
                                       0, mirror_y ? -1 : 1, mirror_y ? size.height : 0);
  return {transposed ? mirror * Matrix::Affine(0, 1, 0, 1, 0, 0) : mirror, size, &kPlain};
}

}  // namespace tfpicpac
