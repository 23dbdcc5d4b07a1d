// The yardstick for a fast image's size.
#pragma once

#include <cstdint>

#include "ops/common/pixels.h"

namespace tfpicpac::fast {

// Returns about how many bytes the usual writers' PNG of these values would take, were there a PNG for every
// type and number of channels. `palette_entries` is 0 unless the first channel holds indices below it.
uint64_t EstimatePngSize(const Pixels& image, int palette_entries);

}  // namespace tfpicpac::fast
