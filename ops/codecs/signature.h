// Telling what a file is from its first bytes.
#pragma once

#include "ops/codecs/codec.h"

namespace tfpicpac {

// Throws for anything but a Format, naming what the bytes are instead where that is known.
Format Recognise(Bytes bytes);

}  // namespace tfpicpac
