#include "ops/tiles/stitch.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "ops/common/simd.h"

namespace tfpicpac {
namespace {

std::vector<float> Profile(int64_t side, TileWeights weights) {
  std::vector<float> profile(side, 1.f);
  for (int64_t i = 0; i < side && weights == TileWeights::kGaussian; ++i) {
    const double deviations = (i + 0.5 - side / 2.0) / (side / 8.0);
    profile[i] = std::exp(-0.5 * deviations * deviations);
  }
  return profile;
}

int64_t Scaled(int64_t length, int64_t tile, int64_t window) { return (length * tile + window - 1) / window; }

// Whether a whole factor leads from the window's side to the tile's, or else halvings that round.
bool IsScaled(int64_t tile, int64_t window) {
  if (tile == 0 || tile % window == 0 || window % tile == 0) return true;
  for (int64_t stride = 2; stride < window; stride *= 2) {
    if (tile == window / stride || tile == (window + stride - 1) / stride) return true;
  }
  return false;
}

// kChannels is `channels` where that is known when compiling, or else 0.
template <int kChannels>
void BlendRow(float* mean, float* sums, const float* values, const float* profile, float row_weight,
              int64_t width, int64_t channels) {
  Vectorized([=] {
    const int64_t count = kChannels ? kChannels : channels;
#pragma GCC ivdep
    for (int64_t x = 0; x < width; ++x) {
      const float weight = row_weight * profile[x], sum = sums[x] + weight;
      const float kept = sums[x] / sum, added = weight / sum;
      sums[x] = sum;
      for (int64_t c = 0; c < count; ++c) {
        const float before = mean[x * count + c], value = values[x * count + c];
        mean[x * count + c] = value == before ? value : before * kept + value * added;
      }
    }
  });
}

}  // namespace

void AddTile(const Stitching& result, const Tile& tile, TileWeights weights) {
  const int64_t left = std::max<int64_t>(-tile.x, 0), right = std::min(tile.width, result.width - tile.x);
  const int64_t top = std::max<int64_t>(-tile.y, 0), bottom = std::min(tile.height, result.height - tile.y);
  if (left >= right) return;
  const std::vector<float> down = Profile(tile.height, weights), across = Profile(tile.width, weights);
  const int64_t channels = result.channels;
  const auto blend = channels == 1 ? BlendRow<1> : channels == 3 ? BlendRow<3> : BlendRow<0>;
  for (int64_t y = top; y < bottom; ++y) {
    const int64_t at = (tile.y + y) * result.width + tile.x + left;
    blend(result.mean + at * channels, result.weight + at, tile.values + (y * tile.width + left) * channels,
          &across[left], down[y], right - left, channels);
  }
}

Shape TileBatch::ResultShape() const {
  if (values.rank() != 4) {
    Fail(ErrorKind::kBadArgument, "tiles must have the shape (n, height, width, channels), not ",
         Tuple(values.shape));
  }
  places.Check("tiles", values.shape);
  const int64_t height = values.shape[1], width = values.shape[2];
  const Size window = places.window;
  if (may_be_cropped && !(IsScaled(height, window.height) && IsScaled(width, window.width))) {
    const int64_t rows = window.height - height, columns = window.width - width;
    const bool smaller = rows >= 0 && columns >= 0;
    Fail(ErrorKind::kBadArgument, "windows of ", Tuple({window.height, window.width}), " gave tiles of ",
         Tuple({height, width}), ", so the model may have cropped them or scaled them; pass crop=",
         smaller ? Tuple({rows / 2, rows - rows / 2, columns / 2, columns - columns / 2})
                 : "(top, bottom, left, right)",
         " if it drops that many of a window's pixels at the top, bottom, left and right, as unpadded "
         "convolutions do, or crop=0 if its output spans the whole window");
  }
  return {Scaled(places.image.height, height, window.height), Scaled(places.image.width, width, window.width),
          values.shape[3]};
}

void TileBatch::AddTo(float* mean, float* weight, TileWeights weights) const {
  const Shape shape = ResultShape();
  const int64_t height = values.shape[1], width = values.shape[2];
  for (int64_t i = 0; i < values.shape[0]; ++i) {
    const TileWindow window = places.Window(i);
    AddTile({mean, weight, shape[0], shape[1], shape[2]},
            {values.data + i * height * width * shape[2], Scaled(window.y0, height, places.window.height),
             Scaled(window.x0, width, places.window.width), height, width},
            weights);
  }
}

}  // namespace tfpicpac
