// A tile as small numbers: each value less the one above it, and red and blue less green's difference. They
// lie row by row, then channel by channel, then from the lowest byte to the highest. See
// docs/internals/file-format.md.
//
// No value depends on its neighbours in the row, so every loop vectorises. On photos this packs as tightly as
// a predictor that also looks to the left.
#pragma once

#include <cstdint>

#include "ops/common/pixels.h"

namespace tfpicpac::fast {

// Writes as many bytes as the tile has.
void TakeResiduals(const Pixels& tile, uint8_t* residuals);

// Fills `rows`, which are those of a tile after its first `skipped`. `sums` is aligned scratch for one row.
void SumResiduals(const uint8_t* residuals, int skipped, const Pixels& rows, uint8_t* sums);

}  // namespace tfpicpac::fast
