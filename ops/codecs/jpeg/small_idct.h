// The reduced inverse DCTs that large photos mostly need, two blocks at a time.
#pragma once

#include "ops/codecs/jpeg/idct.h"

namespace tfpicpac::jpeg {

// Blocks are in Order::kCorner.
Idct::Function FourByFourIdct();

// Each side is 1 or 2. Blocks are in Order::kByColumns.
Idct::Function TinyIdct(int width, int height);

}  // namespace tfpicpac::jpeg
