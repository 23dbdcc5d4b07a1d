// A filtered byte depends on its neighbours to the left, above and above left, so a row cannot be vectorised
// along its length. A diagonal can: each row gets a lane, and stays one pixel behind the row above.
//
//   lane 0   . . . . c b          a, b, c: known from the steps before
//   lane 1   . . . . a x          x: what each lane works out in this step
//   lane 2   . . . . x
#pragma once

#include <cstddef>
#include <cstdint>

namespace tfpicpac {

enum PngFilter : uint8_t { kFilterNone, kFilterSub, kFilterUp, kFilterAverage, kFilterPaeth };

constexpr int kBandRows = 32;

// Unfilters up to kBandRows rows in place. Row r starts at `lanes + r * (stride + pixel_size)`, after r
// pixels of zeros, and row -1 is the one above the band. `stride` is a multiple of 16, and at least kBandRows
// pixels more than `row_size`. Whatever `count` is, there must be kBandRows filters and room for as many
// rows.
void UnfilterDiagonals(const uint8_t* filters, int count, size_t row_size, int pixel_size, uint8_t* lanes,
                       size_t stride);

}  // namespace tfpicpac
