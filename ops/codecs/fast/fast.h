// The fast encoding: any image, without loss, as tiles that decode on their own. See
// docs/internals/file-format.md.
//
//   [header] [palette] [where each tile ends] [tile] [tile] ...
//
// A photo's tiles are bit-packed residuals, which decode several times as fast as under zstd or deflate, and
// are no larger. Where that would be much larger than a PNG, as in a mask or a screenshot, tiles use zstd.
#pragma once

#include <string>

#include "ops/codecs/formats.h"

namespace tfpicpac::fast {

// As the other formats' in formats.h. The image is read from `parts`, or `info`'s, unless that is null.
ImageInfo ProbeImage(Bytes bytes);
ImageInfo ProbeImage(Bytes bytes, const FileParts* parts);
Stored ReadImage(Bytes bytes, const ImageInfo& info, Arena& arena);
Stored ReadImagePart(Bytes bytes, const ImageInfo& info, Rect part, Arena& arena);

// Returns a fast image that decodes as this file does, also as a mask. It is empty if it would take 4 GiB.
std::string Encode(Bytes bytes, const ImageInfo& info);

}  // namespace tfpicpac::fast
