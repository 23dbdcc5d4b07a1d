// Sampling planes through any matrix.
#include <algorithm>
#include <cmath>
#include <type_traits>

#include "ops/common/simd.h"
#include "ops/resample/packed_blender.h"
#include "ops/resample/resampling.h"

namespace tfpicpac {
namespace {

constexpr int kBits = PackedBlender::kBits, kOne = 1 << kBits;

// Calls `use` with the function that brings a coordinate, on which samples are at integers, back towards the
// image.
template <typename Use>
void WithBorder(Border border, int extent, Use use) {
  if (border == Border::kConstant || border == Border::kEdge || extent == 1)
    return use([](float v) { return v; });
  const float shift = border == Border::kSymmetric ? 0.5f : 0, span = extent - 1 + 2 * shift;
  use([=](float v) {
    const float distance = std::min(1e9f, std::abs(v + shift));
    const float phase = distance - 2 * span * static_cast<float>(static_cast<int>(distance / (2 * span)));
    return span - std::abs(phase - span) - shift;
  });
}

// Where one output row falls along one axis of the input.
void Locate(const Matrix& to_input, int axis, int y, int count, float* out) {
  const auto& m = to_input.m;
  const float v0 = m[axis][0] * 0.5 + m[axis][1] * (y + 0.5) + m[axis][2], dv = m[axis][0];
  const float w0 = m[2][0] * 0.5 + m[2][1] * (y + 0.5) + m[2][2], dw = m[2][0];
  WidelyVectorized([=, divides = w0 != 1 || dw != 0] {
    if (divides) {
      for (int x = 0; x < count; ++x) out[x] = (v0 + dv * x) / (w0 + dw * x);
    } else {
      for (int x = 0; x < count; ++x) out[x] = v0 + dv * x;
    }
  });
}

// Turns coordinates along one axis of the input into positions from 0 to its last sample.
void Confine(float* at, int count, int extent, bool nearest, Border border) {
  WithBorder(border, extent, [&](auto wrap) {
    WidelyVectorized([=, last = float(extent - 1)] {
      // In this order, min and max also turn the NaN at a perspective's horizon into a valid position.
      for (int x = 0; x < count; ++x) at[x] = std::min(std::max(0.f, wrap(at[x] - 0.5f)), last);
      if (nearest) {
        for (int x = 0; x < count; ++x) at[x] = std::min(float(static_cast<int32_t>(at[x] + 0.5f)), last);
      }
    });
  });
}

// For the planes that PackedBlender does not take, with its arithmetic.
template <typename T>
void BlendBytes(const Pixels from, const float* xs, const float* ys, int count, T* to) {
  const auto fixed = [](float v, int extent) {
    return std::min(static_cast<int64_t>(v * kOne + 0.5f), int64_t{extent - 1} * kOne);
  };
  for (int x = 0; x < count; ++x) {
    const int64_t column = fixed(xs[x], from.width), row = fixed(ys[x], from.height);
    const int fx = column % kOne, fy = row % kOne;
    const uint8_t* upper = from.Row(row / kOne) + column / kOne;
    const uint8_t* lower = upper + (fy ? from.stride : 0);
    const int a = upper[0] * (kOne - fx) + upper[1] * fx, b = lower[0] * (kOne - fx) + lower[1] * fx;
    const int sum = a + (((b - a) * fy + kOne / 2) >> kBits);
    to[x] = std::is_same_v<T, float> ? T(sum * (1.f / kOne)) : T((sum + kOne / 2) >> kBits);
  }
}

void BlendFloats(const Pixels from, const float* xs, const float* ys, int count, float* to) {
  // A neighbour of weight 0 is not read: it may be outside, or NaN.
  const auto along = [](const float* at, float f) { return f > 0 ? at[0] + (at[1] - at[0]) * f : at[0]; };
  for (int x = 0; x < count; ++x) {
    const int column = std::min(static_cast<int>(xs[x]), from.width - 1);
    const int row = std::min(static_cast<int>(ys[x]), from.height - 1);
    const float fx = column < from.width - 1 ? xs[x] - column : 0,
                fy = row < from.height - 1 ? ys[x] - row : 0;
    const float a = along(from.Row<float>(row) + column, fx);
    to[x] = fy > 0 ? a + (along(from.Row<float>(row + 1) + column, fx) - a) * fy : a;
  }
}

// The positions are whole numbers. Finding them all before fetching lets the first loop vectorise.
void FetchFloats(const Pixels from, const float* xs, const float* ys, int count, float* to) {
  WidelyVectorized([=, step = from.stride / ptrdiff_t{sizeof(float)}] {
    constexpr int kRun = 64;
    for (int first = 0; first < count; first += kRun) {
      int columns[kRun], rows[kRun];
      const int run = std::min(kRun, count - first);
      for (int x = 0; x < run; ++x) {
        columns[x] = std::min(static_cast<int>(xs[first + x]), from.width - 1);
        rows[x] = std::min(static_cast<int>(ys[first + x]), from.height - 1);
      }
#pragma GCC unroll 4
      for (int x = 0; x < run; ++x) to[first + x] = from.Row<float>(0)[rows[x] * step + columns[x]];
    }
  });
}

}  // namespace

Planes SampleProjectively(const Planes& planes, const Matrix& to_input, Size size, bool nearest,
                          Border border, Arena& arena, bool unrounded) {
  const auto locate = [&](int y, float* xs, float* ys) {
    Locate(to_input, 0, y, size.width, xs);
    Locate(to_input, 1, y, size.width, ys);
  };
  return SampleAt(planes, locate, size, nearest, border, arena, unrounded);
}

Planes SampleAt(const Planes& planes, const RowLocator& locate, Size size, bool nearest, Border border,
                Arena& arena, bool unrounded) {
  Planes out;
  for (const Pixels& plane : planes)
    out.push_back(AllocatePlane(arena, size, unrounded ? Depth::kF32 : plane.depth));
  const int padded = (size.width + 7) / 8 * 8;
  float *xs = arena.Allocate<float>(padded), *ys = arena.Allocate<float>(padded);
  std::fill(xs + size.width, xs + padded, 0.f);
  std::fill(ys + size.width, ys + padded, 0.f);
  const auto for_each_row = [&](auto blend) {
    for (int y = 0; y < size.height; ++y) {
      locate(y, xs, ys);
      Confine(xs, size.width, planes[0].width, nearest, border);
      Confine(ys, size.width, planes[0].height, nearest, border);
      blend(y);
    }
    return out;
  };
  if (PackedBlender::Takes(planes)) {
    return for_each_row(
        [&, blender = PackedBlender(planes, padded, arena)](int y) { blender.Blend(xs, ys, out, y); });
  }
  return for_each_row([&](int y) {
    for (size_t c = 0; c < planes.size(); ++c) {
      planes[c].depth != Depth::kU8
          ? (nearest ? FetchFloats : BlendFloats)(planes[c], xs, ys, size.width, out[c].Row<float>(y))
      : unrounded ? BlendBytes(planes[c], xs, ys, size.width, out[c].Row<float>(y))
                  : BlendBytes(planes[c], xs, ys, size.width, out[c].Row(y));
    }
  });
}

}  // namespace tfpicpac
