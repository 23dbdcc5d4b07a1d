// The class of each pixel of the output, by nearest sampling on its centre.
#pragma once

#include "ops/transforms/objects.h"

namespace tfpicpac {

struct MaskOptions {
  // If set, masks are drawn from the objects: class + 1 on 0, smaller on top. If not, they are the stored.
  const ObjectRules* rules = nullptr;
  int32_t fill = 0;              // for padding, and for the objects that the rules ignore
  std::string name = kMaskName;  // of the stored mask
};

// Whether a stored mask's value is a class other than the background, and not one that is ignored.
inline bool IsForeground(int32_t value) { return value != 0 && value != 255 && value != 65535; }

// Writes every pixel of `mask`, which has the layout's size and is uint8 or int32. Throws if images are
// blended.
void PaintMask(const Layout& layout, const MaskOptions& options, const Pixels& mask, Arena& arena);

// Writes [height, width, classes] shares. A pixel that is 255, 65535 or the fill, where that is no class, has
// zeros.
void PaintOneHot(const Layout& layout, const MaskOptions& options, int classes, float* shares, Arena& arena);

}  // namespace tfpicpac
