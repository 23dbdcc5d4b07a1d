// Rewriting a JPEG's entropy coding, so that our own decoder and the seek index can take it.
#pragma once

#include <string>

#include "ops/common/bytes.h"

namespace tfpicpac {

// A progressive, arithmetic-coded or several-scan JPEG as one Huffman-coded scan, with the same coefficients
// and metadata. Empty if it is that already, or cannot be. Decode must have succeeded on it, since only that
// checks the limits and looks for damage.
std::string ToBaselineJpeg(Bytes bytes);

}  // namespace tfpicpac
