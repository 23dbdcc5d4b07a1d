#include "ops/pixels/paint.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "ops/common/error.h"
#include "ops/common/random.h"
#include "ops/common/simd.h"
#include "ops/pixels/pointwise.h"

namespace tfpicpac {
namespace {

// Noise is drawn from this many equally likely values, which reach 3.7 deviations.
constexpr int kNoiseBits = 12, kNoiseValues = 1 << kNoiseBits;

const float* NormalQuantiles() {
  static const auto table = [] {
    std::array<float, kNoiseValues> quantiles;
    double z = 0;
    for (int i = kNoiseValues / 2; i < kNoiseValues; ++i) {
      for (int newton = 0; newton < 6; ++newton) {
        z -= (std::erfc(-z / M_SQRT2) / 2 - (i + 0.5) / kNoiseValues) /
             (std::exp(-z * z / 2) / std::sqrt(2 * M_PI));
      }
      quantiles[i] = z;
      quantiles[kNoiseValues - 1 - i] = -z;
    }
    return quantiles;
  }();
  return table.data();
}

// Calls `use(value, draw)` along one channel's row, with draws below kNoiseValues that depend only on the
// place.
template <typename Use>
void WithNoise(const Row& row, int channel, int begin, int end, uint64_t key, Use use) {
  Vectorized([=, values = row[channel], row_key = Derive(Derive(key, channel), row.y)] {
#pragma GCC ivdep
    for (int x = begin; x < end; ++x) {
      // A 32-bit hash, since AVX2 cannot multiply 64-bit lanes. The constants are those of MurmurHash3's
      // finaliser.
      uint32_t h = uint32_t(row_key) + uint32_t(x) * 0x9E3779B9u;
      h = ((h ^ h >> 16) ^ uint32_t(row_key >> 32)) * 0x85EBCA6Bu;
      h = (h ^ h >> 13) * 0xC2B2AE35u;
      values[x] = use(values[x], static_cast<int>(h >> (32 - kNoiseBits)));
    }
  });
}

// The columns of row `y` whose centres lie at least `depth` inside every side.
std::pair<int, int> Span(const Outline& outline, int y, int width, double depth) {
  double begin = 0, end = width;
  for (const HalfPlane& side : outline.sides) {
    const double spare = side.Distance({0.5, y + 0.5}) - depth;  // at column 0
    if (std::abs(side.a) < 1e-12) {
      if (spare < 0) return {0, 0};
    } else if (side.a > 0) {
      begin = std::max(begin, std::ceil(-spare / side.a));
    } else {
      end = std::min(end, std::floor(-spare / side.a) + 1);
    }
  }
  return begin < end ? std::pair<int, int>(begin, end) : std::pair(0, 0);
}

// The pixels inside an outline that runs along their edges, as that of a pad or a crop does.
std::optional<Rect> AsRect(const Outline& outline, Size size) {
  Rect rect{0, 0, size.width, size.height};
  for (const HalfPlane& side : outline.sides) {
    const bool upright = side.b == 0;
    const double inwards = upright ? side.a : side.b, at = -side.c * inwards;
    if (std::abs(inwards) != 1 || (!upright && side.a != 0) || !(std::abs(at - std::rint(at)) < 1e-6))
      return {};
    const int line = std::clamp<double>(std::rint(at), 0, upright ? size.width : size.height);
    int& edge = inwards > 0 ? (upright ? rect.x0 : rect.y0) : (upright ? rect.x1 : rect.y1);
    edge = inwards > 0 ? std::max(edge, line) : std::min(edge, line);
  }
  return rect.empty() ? Rect() : rect;
}

template <typename T>
void FillRowAround(T* row, int y, int width, Rect kept, T value) {
  const bool crosses = y >= kept.y0 && y < kept.y1;
  std::fill(row, row + (crosses ? kept.x0 : width), value);
  if (crosses) std::fill(row + kept.x1, row + width, value);
}

void FillAround(Canvas& canvas, Rect kept, const std::vector<float>& fill) {
  const auto is_byte = [](float v) { return v >= 0 && v <= 255 && v == static_cast<int>(v); };
  // Painting the bytes themselves leaves the queue empty, which is the fastest way to the output.
  if (canvas.settled() && canvas.Settle()[0].depth == Depth::kU8 &&
      std::all_of(fill.begin(), fill.end(), is_byte)) {
    for (int c = 0; c < canvas.channels(); ++c) {
      const Pixels plane = canvas.Settle()[c];
      const uint8_t value = ForChannel(fill, c);
      for (int y = 0; y < plane.height; ++y) FillRowAround(plane.Row(y), y, plane.width, kept, value);
    }
    return;
  }
  canvas.Then([kept, &fill, channels = canvas.channels()](const Row& row) {
    for (int c = 0; c < channels; ++c) FillRowAround(row[c], row.y, row.width, kept, ForChannel(fill, c));
  });
}

void PrepareToMix(Canvas& canvas, const Canvas& partner) {
  if (partner.channels() != canvas.channels() || partner.tone.white != canvas.tone.white ||
      partner.tone.normalized != canvas.tone.normalized) {
    Fail(ErrorKind::kBadArgument,
         "it cannot be mixed into an image that differs in its channels or the scale of ",
         "its values; pass channels and value_range, and normalise after mixing");
  }
  canvas.tone.eight_bit &= partner.tone.eight_bit;
}

}  // namespace

void FillOutside(Canvas& canvas, const Outline& outline) {
  const std::vector<float>& fill = outline.sampling->fill;
  CheckPerChannel(fill, canvas.channels(), "fill");
  if (const std::optional<Rect> rect = AsRect(outline, canvas.size())) return FillAround(canvas, *rect, fill);
  canvas.Then([outline, &fill, channels = canvas.channels()](const Row& row) {
    // Nearest sampling promises to make no new values, so its edge is hard.
    const double blend = outline.sampling->interpolation == Interpolation::kNearest ? 0 : 0.5 - 1e-4;
    const auto [begin, end] = Span(outline, row.y, row.width, -blend);
    const auto [whole_begin, whole_end] = Span(outline, row.y, row.width, blend);
    for (int c = 0; c < channels; ++c) {
      std::fill(row[c], row[c] + begin, ForChannel(fill, c));
      std::fill(row[c] + end, row[c] + row.width, ForChannel(fill, c));
    }
    for (int x = begin; x < end; ++x) {
      if (x == whole_begin && whole_begin < whole_end) {
        x = whole_end - 1;
        continue;
      }
      float cover = 1;
      for (const HalfPlane& side : outline.sides)
        cover *= std::min(0.5 + side.Distance({x + 0.5, row.y + 0.5}), 1.0);
      for (int c = 0; c < channels; ++c) row[c][x] = row[c][x] * cover + ForChannel(fill, c) * (1 - cover);
    }
  });
}

void FillRect(Canvas& canvas, Rect rect, const std::vector<float>& fill) {
  CheckPerChannel(fill, canvas.channels(), "fill");
  canvas.Then([rect, &fill, channels = canvas.channels()](const Row& row) {
    if (row.y < rect.y0 || row.y >= rect.y1) return;
    for (int c = 0; c < channels; ++c) std::fill(row[c] + rect.x0, row[c] + rect.x1, ForChannel(fill, c));
  });
}

void FillRectWithNoise(Canvas& canvas, Rect rect, uint64_t key) {
  canvas.Then([=, tone = canvas.tone, normal = NormalQuantiles()](const Row& row) {
    if (row.y < rect.y0 || row.y >= rect.y1) return;
    for (int c = 0; c < tone.colours; ++c) {
      WithNoise(row, c, rect.x0, rect.x1, key, [=](float, int draw) {
        return tone.normalized ? normal[draw] : draw * (tone.white / (kNoiseValues - 1));
      });
    }
  });
}

void AddGaussianNoise(Canvas& canvas, float deviation, uint64_t key) {
  canvas.Then([=, tone = canvas.tone, normal = NormalQuantiles()](const Row& row) {
    for (int c = 0; c < tone.colours; ++c) {
      WithNoise(row, c, 0, row.padded, key, [=, limit = Limit(tone)](float value, int draw) {
        return limit(value + deviation * normal[draw]);
      });
    }
  });
}

void Overlay(Canvas& canvas, Canvas partner, int x, int y, float opacity, const Polygon& shown) {
  PrepareToMix(canvas, partner);
  const int right = x + partner.size().width, height = partner.size().height;
  auto* const spans = canvas.arena().Allocate<std::array<int, 2>>(height);
  std::fill_n(spans, height, std::array{x, shown.empty() ? right : x});
  if (!shown.empty()) {
    Rasterise(shown, canvas.size(), [&](int row, int x0, int x1) {
      if (row >= y && row < y + height) spans[row - y] = {std::max(x0, x), std::min(x1, right)};
    });
  }
  const Row scratch = partner.AllocateRow();
  canvas.Then([partner = std::move(partner), scratch, spans, x, y, height, opacity](const Row& row) {
    Row from = scratch;
    from.y = row.y - y;
    if (from.y < 0 || from.y >= height) return;
    const int begin = spans[from.y][0], count = spans[from.y][1] - begin;
    if (count <= 0) return;
    partner.Finish(from);
    for (int c = 0; c < partner.channels(); ++c) {
      const float* values = from[c] + (begin - x);
      if (opacity == 1) {
        std::copy_n(values, count, row[c] + begin);
        continue;
      }
      Vectorized([=, to = row[c] + begin] {
        for (int i = 0; i < count; ++i) to[i] += (values[i] - to[i]) * opacity;
      });
    }
  });
}

void Overlay(Canvas& canvas, Canvas partner, std::shared_ptr<const Stencil> stencil) {
  PrepareToMix(canvas, partner);
  const Row scratch = partner.AllocateRow();
  canvas.Then([partner = std::move(partner), scratch, stencil, bounds = stencil->bounds()](const Row& row) {
    if (row.y < bounds.y0 || row.y >= bounds.y1) return;
    Row from = scratch;
    from.y = row.y - bounds.y0;
    partner.Finish(from);
    stencil->ForEachSpan(row.y, [&](int, int x0, int x1) {
      for (int c = 0; c < partner.channels(); ++c)
        std::copy_n(from[c] + (x0 - bounds.x0), x1 - x0, row[c] + x0);
    });
  });
}

}  // namespace tfpicpac
