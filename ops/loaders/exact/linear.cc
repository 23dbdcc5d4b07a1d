#include "ops/loaders/exact/linear.h"

#include <cmath>

#include "ops/common/simd.h"
#include "ops/loaders/exact/linear_rgb.h"

namespace tfpicpac::exact {
namespace {

constexpr int kOne = 2048;

// A row's blends, with 7 fractional bits. `offsets` are bytes from `row`.
void BlendAcross(const uint8_t* row, const int32_t* offsets, const int16_t* weights, int count, int channels,
                 int16_t* to) {
  for (int i = 0; i < count; ++i, weights += 2) {
    const uint8_t *left = row + offsets[i], *right = weights[1] ? left + channels : left;
    for (int c = 0; c < channels; ++c) *to++ = (left[c] * weights[0] + right[c] * weights[1]) >> 4;
  }
}

void BlendDown(Linear recipe, const int16_t* above, const int16_t* below, const int16_t* weights,
               size_t count, uint8_t* to) {
  Vectorized([=, a = weights[0], b = weights[1]] {
    uint8_t* __restrict out = to;
    if (recipe == Linear::kOpenCv) {
      for (size_t i = 0; i < count; ++i) {
        out[i] = int16_t(int16_t(above[i] * a >> 16) + int16_t(below[i] * b >> 16) + 2) >> 2;
      }
    } else {
      for (size_t i = 0; i < count; ++i) out[i] = (above[i] * a + below[i] * b) >> 18;
    }
  });
}

}  // namespace

LinearResize::Taps::Taps(Linear recipe, bool vertical, int from, int to, int begin, int end) {
  const double step = 1 / (double(to) / from), last = from - 1;
  // Padded to whole groups by repeating the last output.
  for (int i = begin; i < end || first.size() % kLinearGroup; ++i) {
    double centre = (std::min(i, end - 1) + 0.5) * step - 0.5;
    if (recipe == Linear::kScikitImage) {
      centre = std::clamp(last - std::abs(last - std::abs(centre)), 0.0, last);
    } else {
      // OpenCV's vertical pass blends an edge row with itself, which rounds differently from copying it.
      centre = static_cast<float>(vertical ? centre : std::clamp(centre, 0.0, last));
    }
    const float share = static_cast<float>(centre - std::floor(centre));
    first.push_back(static_cast<int32_t>(std::floor(centre)));
    weights.push_back(std::lrint((1 - share) * kOne));
    weights.push_back(recipe == Linear::kOpenCv ? std::lrint(share * kOne) : kOne - weights.back());
  }
  const auto [least, most] = std::minmax_element(first.begin(), first.end());
  low = std::clamp(*least, 0, from - 1), high = std::min(*most + 2, from);
}

LinearResize::LinearResize(Linear recipe, Size from, Size to, Rect part)
    : recipe_(recipe),
      part_(part),
      x_(recipe, false, from.width, to.width, part.x0, part.x1),
      y_(recipe, true, from.height, to.height, part.y0, part.y1) {}

Patch LinearResize::Run(const Patch& input, Arena& arena) const {
  const int channels = input.channels(), width = part_.width();
  int32_t* offsets = arena.Allocate<int32_t>(x_.first.size());
  for (size_t i = 0; i < x_.first.size(); ++i) {
    offsets[i] = (std::min(x_.first[i], x_.high - 1) - x_.low) * channels;
  }

  // Neighbouring input rows take turns in two buffers, so each is blended across once.
  const size_t padded = x_.first.size() * channels;
  int16_t* const buffers[2] = {arena.Allocate<int16_t>(padded), arena.Allocate<int16_t>(padded)};
  int held[2] = {-1, -1};
  const auto across = [&](int y) {
    y = std::clamp(y, y_.low, y_.high - 1);
    int16_t* buffer = buffers[y % 2];
    if (held[y % 2] == y) return buffer;
    held[y % 2] = y;
    if (channels == 3) {
      BlendRgbAcross(input.At(x_.low, y), offsets, x_.weights.data(), width, buffer);
    } else {
      BlendAcross(input.At(x_.low, y), offsets, x_.weights.data(), width, channels, buffer);
    }
    return buffer;
  };

  const Patch output = Patch::Allocate(arena, part_, channels);
  for (int y = 0; y < part_.height(); ++y) {
    BlendDown(recipe_, across(y_.first[y]), across(y_.first[y] + 1), &y_.weights[2 * y],
              size_t(width) * channels, output.pixels.Row(y));
  }
  return output;
}

void ResizeScores(const Pixels& from, const Pixels& to, bool align_corners) {
  struct Tap {
    int first, second;
    float share;
  };
  const auto tap = [&](int i, int inputs, int outputs) {
    const double centre = align_corners ? i * (inputs - 1.0) / std::max(outputs - 1, 1)
                                        : std::max((i + 0.5) * inputs / outputs - 0.5, 0.0);
    const int first = static_cast<int>(centre);
    return Tap{first, std::min(first + 1, inputs - 1), static_cast<float>(centre - first)};
  };
  std::vector<Tap> columns;
  for (int x = 0; x < to.width; ++x) columns.push_back(tap(x, from.width, to.width));
  std::vector<float> row(from.width);
  for (int y = 0; y < to.height; ++y) {
    const Tap down = tap(y, from.height, to.height);
    const float *above = from.Row<float>(down.first), *below = from.Row<float>(down.second);
    for (int x = 0; x < from.width; ++x) row[x] = above[x] * (1 - down.share) + below[x] * down.share;
    float* out = to.Row<float>(y);
    for (const Tap& t : columns) *out++ = row[t.first] * (1 - t.share) + row[t.second] * t.share;
  }
}

}  // namespace tfpicpac::exact
