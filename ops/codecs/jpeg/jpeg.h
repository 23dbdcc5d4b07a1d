// Our own decoder for JPEG, which can start in the middle of a baseline file. docs/internals/jpeg-decoder.md
// explains it. All bytes are untrusted, and both functions may run on many threads at once.
#pragma once

#include <optional>
#include <string>

#include "ops/common/layer.h"

namespace tfpicpac::jpeg {

// Y, Cb and Cr, each with steps of the larger of `shrink` and its subsampling; or, with `ycbcr` false, one
// layer: Y for a grey file or request, and otherwise RGB for an exact request.
//
// Gives nothing for a kind of JPEG that it does not handle, or one that it finds damaged. libjpeg then either
// decodes the file or says what is wrong with it.
std::optional<Decoded> DecodeRegion(Bytes file, const DecodeRequest& request, Arena& arena);

// For DecodeRequest::seek_index: at most 4% of the file's size. Empty if the file is not a baseline JPEG that
// DecodeRegion handles, or is too small to gain.
std::string BuildSeekIndex(Bytes file);

}  // namespace tfpicpac::jpeg
