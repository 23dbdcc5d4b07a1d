// Entropy decoding of a progressive file (ITU-T T.81, annex G), whose scans each add a band of frequencies or
// one more bit of them.
#pragma once

#include "ops/codecs/jpeg/scan.h"

namespace tfpicpac::jpeg {

// As DecodeScan. Each scan is read as far as the last row of `mcus`.
bool DecodeScans(const Header& header, Rect mcus, Detail detail, BlockSink& sink, Arena& arena);

}  // namespace tfpicpac::jpeg
