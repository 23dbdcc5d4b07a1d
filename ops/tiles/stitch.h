// Joins overlapping tiles into their weighted mean.
//
// The result holds the mean of the tiles so far, not their sum. So it needs no last pass, and where tiles
// agree it holds their value exactly.
#pragma once

#include "ops/common/array.h"
#include "ops/tiles/grid.h"

namespace tfpicpac {

enum class TileWeights {
  kMean,
  kGaussian,  // centred on the tile, with a deviation of an eighth of its side
};

// The caller's memory, all zero before the first tile.
struct Stitching {
  float* mean;    // [height, width, channels]
  float* weight;  // [height, width]: the sum of the weights so far
  int64_t height, width, channels;
};

// `values` is [height, width, channels], and its first pixel belongs at (y, x). What falls outside the result
// is left out.
struct Tile {
  const float* values;
  int64_t y, x, height, width;
};

void AddTile(const Stitching& result, const Tile& tile, TileWeights weights);

// What a model made of some of an image's windows. `values` is [n, height, width, channels]. If that is not
// the windows' size, the result is scaled alike, and sizes and positions are rounded up.
struct TileBatch {
  ArrayView<float> values;
  TilePlaces places;
  bool may_be_cropped = false;  // if so, sizes that no usual stride or enlargement gives are refused

  // The shape of `mean`. Throws if the shapes do not fit together.
  Shape ResultShape() const;
  void AddTo(float* mean, float* weight, TileWeights weights) const;
};

}  // namespace tfpicpac
