// Telling what a file is from its first bytes.
#pragma once

#include <optional>

#include "ops/codecs/codec.h"

namespace tfpicpac {

// Needs only the first 18 bytes. PicPac's raw arrays have no signature.
std::optional<Format> FindSignature(Bytes bytes);

// Throws for anything but a Format, naming what the bytes are instead where that is known.
Format Recognise(Bytes bytes);

}  // namespace tfpicpac
