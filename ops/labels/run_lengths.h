// Binary masks as COCO stores them: the lengths of alternating runs, down each column in turn.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ops/common/bytes.h"
#include "ops/common/pixels.h"
#include "ops/geometry/matrix.h"

namespace tfpicpac {

struct RunLengths {
  Size size;                     // the mask spans the whole image, at any resolution
  std::vector<uint32_t> counts;  // starting with a run of background; they add up to the size
};

// From the text form of pycocotools, which is untrusted: throws Error(kBadData).
RunLengths ParseRuns(Bytes text, Size size);
std::string FormatRuns(const std::vector<uint32_t>& counts);

// One channel of 0 and 1, at any `size`, by nearest sampling on pixel centres. The work depends on `size` and
// the number of runs, never on the size that the runs claim.
Pixels ExpandRuns(const RunLengths& runs, Size size, Arena& arena);

}  // namespace tfpicpac
