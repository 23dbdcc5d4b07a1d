// Pillow's Image.resize with LANCZOS, to the bit, on each channel by itself.
#pragma once

#include "ops/exact/patch.h"

namespace tfpicpac::exact {

// `to` has the input's channels.
void ResizeLanczos(const Pixels& from, const Pixels& to, Arena& arena);

}  // namespace tfpicpac::exact
