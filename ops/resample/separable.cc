// Resampling along rows and columns.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "ops/common/simd.h"
#include "ops/resample/fixed_point.h"
#include "ops/resample/float_pairs.h"
#include "ops/resample/resampling.h"

namespace tfpicpac {
namespace {

// The weights for one grid, which Cb and Cr share. The vertical pass goes first: it is the cheaper for each
// value, and it leaves the horizontal one only as many rows as the output has.
class Resampler {
 public:
  Resampler(const Axis& x, const Axis& y, Interpolation interpolation, Arena& arena)
      : x_(x), y_(y), across_(x, interpolation, arena), down_(y, interpolation, arena), arena_(arena) {
    // Only the columns that some output reads go through the vertical pass.
    const auto [first, last] = std::minmax({across_.start[0], across_.start[across_.count - 1]});
    left_ = first;
    columns_ = last + across_.taps - first;
    for (int i = 0; i < across_.stride; ++i) across_.start[i] -= left_;
  }

  bool Serves(const Axis& x, const Axis& y) const { return x == x_ && y == y_; }

  void Run(const Pixels& from, int wanted, const Pixels* to) {
    const Pixels strip = Crop(from, {left_, 0, left_ + columns_, from.height});
    if (to->depth == Depth::kU8) return RunBytes(strip, wanted, to);
    VisitDepth(from.depth, [&](auto zero) { RunFloats<decltype(zero)>(strip, wanted, to); });
  }

 private:
  void RunBytes(const Pixels& from, int wanted, const Pixels* to) {
    if (!horizontal_) horizontal_.emplace(across_, arena_);
    if (!vertical_ && down_.taps > 1) vertical_.emplace(down_, arena_);
    const size_t spacing = columns_ + Arena::kSlack, blended_size = spacing * from.channels;
    uint8_t* blended = arena_.Allocate<uint8_t>(HorizontalPass::kRows * blended_size);
    uint8_t* spread = arena_.Allocate<uint8_t>(HorizontalPass::kRows * spacing * wanted);
    for (int top = 0; top < y_.count; top += HorizontalPass::kRows) {
      const uint8_t* rows[HorizontalPass::kRows];
      int ys[HorizontalPass::kRows];
      for (int r = 0; r < HorizontalPass::kRows; ++r) {
        ys[r] = std::min(top + r, y_.count - 1);  // the last row is repeated to fill the group
        rows[r] = from.Row(down_.start[ys[r]]);
        if (vertical_) {
          vertical_->Run(from.data, from.stride, columns_ * from.channels, ys[r], blended + r * blended_size);
          rows[r] = blended + r * blended_size;
        }
        if (from.channels > 1) {
          Deinterleave(rows[r], columns_, from.channels, wanted, false, spread + r * spacing * wanted,
                       spacing);
          rows[r] = spread + r * spacing * wanted;
        }
      }
      for (int c = 0; c < wanted; ++c) {
        const uint8_t* inputs[HorizontalPass::kRows];
        uint8_t* outputs[HorizontalPass::kRows];
        for (int r = 0; r < HorizontalPass::kRows; ++r)
          inputs[r] = rows[r] + c * spacing, outputs[r] = to[c].Row(ys[r]);
        horizontal_->Run(inputs, outputs);
      }
    }
  }

  template <typename T>
  void RunFloats(const Pixels& from, int wanted, const Pixels* to) {
    const size_t count = size_t(columns_) * from.channels;
    float* blended = arena_.Allocate<float>(count);
    Vectorized([=, across = across_, down = down_] {
      for (int y = 0; y < down.count; ++y) {
        // Weights of zero are skipped, so that a NaN spreads no further than the filter reaches.
        const bool pair = down.taps >= 2 && down.weight(0, y) != 0 && down.weight(1, y) != 0;
        if (pair) {
          const T* __restrict upper = from.Row<T>(down.start[y]);
          const T* __restrict lower = from.Row<T>(down.start[y] + 1);
          const float first = down.weight(0, y), second = down.weight(1, y);
          for (size_t i = 0; i < count; ++i) blended[i] = first * float(upper[i]) + second * float(lower[i]);
        } else {
          std::fill_n(blended, count, 0.f);
        }
        for (int t = pair ? 2 : 0; t < down.taps; ++t) {
          const T* __restrict row = from.Row<T>(down.start[y] + t);
          const float weight = down.weight(t, y);
          if (weight == 0) continue;
          for (size_t i = 0; i < count; ++i) blended[i] += weight * static_cast<float>(row[i]);
        }
        if (wanted == from.channels && BlendFloatPairs(blended, wanted, across, to, y)) continue;
        for (int c = 0; c < wanted; ++c) {
          float* __restrict out = to[c].Row<float>(y);
          std::fill_n(out, across.count, 0.f);
          for (int t = 0; t < across.taps; ++t) {
            const float* __restrict in = blended + size_t(t) * from.channels + c;
            for (int x = 0; x < across.count; ++x) {
              const float weight = across.weight(t, x), value = in[size_t(across.start[x]) * from.channels];
              out[x] += weight == 0 ? 0 : weight * value;
            }
          }
        }
      }
    });
  }

  Axis x_, y_;
  Taps across_, down_;
  Arena& arena_;
  int left_, columns_;
  std::optional<HorizontalPass> horizontal_;
  std::optional<VerticalPass> vertical_;
};

// Where along the input a copying axis starts, or nothing unless it stays within the samples at hand.
std::optional<int> CopiedFrom(const Axis& axis) {
  const double first = axis.step > 0 ? axis.origin : axis.origin - axis.count;
  if (!axis.Copies() || first < axis.low || first + axis.count > axis.high) return std::nullopt;
  return static_cast<int>(first);
}

// Crops and flips of bytes, or of a plane of floats, need no weights. Returns false for anything else.
bool Copy(const Pixels& from, int wanted, const Axis& x, const Axis& y, const Pixels* to) {
  const std::optional<int> left = CopiedFrom(x), top = CopiedFrom(y);
  const bool floats = from.depth == Depth::kF32 && from.channels == 1;
  if ((to->depth != Depth::kU8 && !floats) || !left || !top) return false;
  const size_t spacing = to[wanted > 1].data - to->data;
  for (int row = 0; row < y.count; ++row) {
    const int source = *top + (y.step > 0 ? row : y.count - 1 - row);
    if (floats) {
      const float* in = from.Row<float>(source) + *left;
      x.step > 0 ? std::copy_n(in, x.count, to->Row<float>(row))
                 : std::reverse_copy(in, in + x.count, to->Row<float>(row));
      continue;
    }
    const uint8_t* in = from.Row(source) + size_t(*left) * from.channels;
    Deinterleave(in, x.count, from.channels, wanted, x.step < 0, to->Row(row), spacing);
  }
  return true;
}

// Planes that lie evenly apart.
Planes AllocatePlanes(Arena& arena, int count, Size size, Depth depth) {
  Pixels plane = AllocatePlane(arena, {size.width, 0}, depth);
  plane.height = size.height;
  const size_t bytes = size_t(plane.stride) * plane.height;
  plane.data = arena.Allocate<uint8_t>(bytes * count);
  Planes planes(count, plane);
  for (int c = 0; c < count; ++c) planes[c].data += c * bytes;
  return planes;
}

}  // namespace

Planes ResampleSeparably(const std::vector<Layer>& layers, int channels, const Axis& x, const Axis& y,
                         Interpolation interpolation, Arena& arena, bool unrounded, Margins margins) {
  const Rect place{margins.left, margins.top, margins.left + x.count, margins.top + y.count};
  const Size size{place.x1 + margins.right, place.y1 + margins.bottom};
  const bool bytes = layers[0].pixels.depth == Depth::kU8 && !unrounded;
  const Planes planes = AllocatePlanes(arena, channels, size, bytes ? Depth::kU8 : Depth::kF32);
  Planes places = planes;
  for (Pixels& plane : places) {
    if (!bytes && size != Size{x.count, y.count}) std::memset(plane.data, 0, plane.stride * plane.height);
    plane = Crop(plane, place);
  }
  int done = 0;
  std::optional<Resampler> resampler;
  // Decoding at 1/s has already averaged s pixels, so the triangle is narrowed by that much variance.
  const auto narrowed = [&](Axis axis, int s) {
    if (s > 1 && interpolation == Interpolation::kBilinear) {
      axis.footprint = std::sqrt(std::max(axis.footprint * axis.footprint - (s * s - 1) / 2.0, 1.0));
    }
    return axis;
  };
  const Axis fine_x = narrowed(x, layers[0].step_x), fine_y = narrowed(y, layers[0].step_y);
  for (const Layer& layer : layers) {
    const int wanted = std::min<int>(layer.pixels.channels, channels - done);
    if (wanted == 0) break;
    const Pixels* to = &places[done];
    done += wanted;
    const Axis across = fine_x.OnGrid(layer.step_x, layer.left, layer.left + layer.pixels.width);
    const Axis down = fine_y.OnGrid(layer.step_y, layer.top, layer.top + layer.pixels.height);
    if (Copy(layer.pixels, wanted, across, down, to)) continue;
    if (!resampler || !resampler->Serves(across, down)) resampler.emplace(across, down, interpolation, arena);
    resampler->Run(layer.pixels, wanted, to);
  }
  return planes;
}

}  // namespace tfpicpac
