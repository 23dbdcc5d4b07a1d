// Pillow's Image.resize with LANCZOS, to the bit, on each channel by itself.
#pragma once

#include "ops/loaders/exact/patch.h"

namespace tfpicpac::exact {

// `to` has the input's channels.
void ResizeLanczos(const Pixels& from, const Pixels& to, Arena& arena);

// edflow's levels for values from -1 to 1: cut down, or else rounded. Returns false if any is outside, or
// NaN.
template <typename T>
bool ToLevels(const T* values, size_t count, bool rounding, uint8_t* levels);

}  // namespace tfpicpac::exact
