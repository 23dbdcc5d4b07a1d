// Undoing PNG's row filters.
#pragma once

#include "ops/common/pixels.h"

namespace tfpicpac {

// `rows` has no gaps, and starts with the filtered data: for each row, a filter's number and `rows.stride`
// bytes. Replaces that with the rows themselves, or gives false if a filter is unknown. `pixel_size` is the
// distance in bytes to a value's left neighbour.
bool UnfilterPng(const Pixels& rows, int pixel_size, Arena& arena);

}  // namespace tfpicpac
