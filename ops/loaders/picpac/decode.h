// A record's fields as OpenCV would decode them: in BGR order, and cast to a type without scaling.
#pragma once

#include "ops/loaders/picpac/image.h"
#include "ops/sample/sample.h"

namespace tfpicpac::picpac {

// With 1 or 3 `channels` the image is turned upright and has 8 bits; any other number keeps it as stored.
// The sample must outlive the result.
Image DecodeImage(const Sample& sample, int field, int channels, Depth depth, Arena& arena);

// As stored, in the nearest type that can be delivered.
Image DecodeLabelImage(const Sample& sample, int field, Arena& arena);

}  // namespace tfpicpac::picpac
