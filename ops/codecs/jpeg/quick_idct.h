// The full-size inverse DCT in 16-bit arithmetic, for samples that are about to be resampled. It takes half
// the time of the exact one. Blocks are in Order::kByColumns.
#pragma once

#include "ops/codecs/jpeg/idct.h"

namespace tfpicpac::jpeg {

Idct::Function QuickIdct();

// It wants its quantizer this many times too large.
constexpr int kQuickQuantizerScale = 8;

}  // namespace tfpicpac::jpeg
