// From coefficients to samples: dequantisation and the inverse DCT, at full or reduced size.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/jpeg/block.h"
#include "ops/jpeg/header.h"

namespace tfpicpac::jpeg {

// Turns one component's blocks into `width` x `height` samples each. At 8 x 8 they equal those of libjpeg's
// accurate integer method. A reduced sample is the mean of those it covers, before rounding and clamping.
class Idct {
 public:
  Idct() = default;
  // Each side is 1, 2, 4 or 8, and at most twice the other.
  Idct(const Header& header, const Component& component, int width, int height);

  // Transforms the component's blocks in `count` MCUs that lie side by side, and zeroes them, unless only
  // their DC coefficient is used.
  void operator()(int16_t* mcus, int count, uint8_t* out, ptrdiff_t stride) const {
    function_(layout_, mcus, count, out, stride);
  }

  struct Layout {
    alignas(32) int16_t quantizer[kBlockSize];
    int first_block, blocks_x, blocks_y, mcu_blocks;
  };
  using Function = void (*)(const Layout&, int16_t*, int, uint8_t*, ptrdiff_t);

 private:
  Layout layout_;
  Function function_;
};

}  // namespace tfpicpac::jpeg
