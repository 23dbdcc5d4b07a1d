// The sizes of images, from as few of their bytes as can be.
#pragma once

#include <string>

#include "ops/geometry/matrix.h"
#include "ops/records/record_file.h"

namespace tfpicpac {

// Each gives the size as stored, or else `upright`. A bad image has 0x0, and is left for its reader to
// report.
Size PeekSizeOfImage(Bytes image, bool upright);
Size PeekSize(const RecordFile& file, int64_t position, bool upright, int64_t max_bytes);
Size PeekSizeOfFile(const std::string& path, bool upright, int64_t max_bytes);

}  // namespace tfpicpac
