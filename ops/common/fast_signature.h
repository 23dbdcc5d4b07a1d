// How an image in the fast encoding starts. Databases know it too, since it bears on their version.
#pragma once

#include "ops/common/bytes.h"

namespace tfpicpac {

constexpr Bytes kFastSignature = "\x89TPF";

inline bool IsFastImage(Bytes image) { return image.substr(0, kFastSignature.size()) == kFastSignature; }

}  // namespace tfpicpac
