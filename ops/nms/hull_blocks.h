// Chains of upright boxes, laid out so that a vector tests several at once.
#pragma once

#include <cstdint>

namespace tfpicpac {

// The upright box around a shape, and the shape's own area. All are finite, and both sides are above 0.
struct Hull {
  float x0, y0, x1, y1, area;
};

// One link of a chain. The first link's `previous` is the last link.
struct HullBlock {
  static constexpr int kSize = 8;
  static constexpr int32_t kEnd = -1;

  float x0[kSize], y0[kSize], x1[kSize], y1[kSize], area[kSize];
  int32_t label[kSize], id[kSize];
  int32_t count, next, previous;
};

struct Sifted {
  int32_t block;
  uint32_t hits;  // a bit for each of its hulls that passes
};

// Follows a chain from block `first`, and stops at the first with a hit, or else at the last. A hit has this
// label, and its hull shares with `hull` at least `share` of the sum of their areas. Shapes share no more
// than their hulls do, and IoU > t means that they share over t / (1 + t) of that sum.
using SiftFunction = Sifted(const HullBlock* blocks, int32_t first, const Hull& hull, int32_t label,
                            float share);

SiftFunction* ChooseSift();

}  // namespace tfpicpac
