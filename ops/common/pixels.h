// Views of pixels in memory. Pixel (row r, column c) covers [c, c+1) x [r, r+1).
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "ops/common/arena.h"

namespace tfpicpac {

// The type of one value, numbered as in PicPac's raw arrays.
enum class Depth : uint8_t { kU8, kI8, kU16, kI16, kI32, kF32, kF64 };

constexpr size_t ByteSize(Depth depth) {
  constexpr size_t kSizes[] = {1, 1, 2, 2, 4, 4, 8};
  return kSizes[static_cast<int>(depth)];
}

// NumPy's name for the type.
constexpr const char* Name(Depth depth) {
  constexpr const char* kNames[] = {"uint8", "int8", "uint16", "int16", "int32", "float32", "float64"};
  return kNames[static_cast<int>(depth)];
}

// Calls `visit` with a zero of the C++ type that `depth` stands for.
template <typename Visitor>
auto VisitDepth(Depth depth, Visitor visit) {
  switch (depth) {
    case Depth::kU8:
      return visit(uint8_t{});
    case Depth::kI8:
      return visit(int8_t{});
    case Depth::kU16:
      return visit(uint16_t{});
    case Depth::kI16:
      return visit(int16_t{});
    case Depth::kI32:
      return visit(int32_t{});
    case Depth::kF32:
      return visit(float{});
    default:
      return visit(double{});
  }
}

// Whole pixels; x1 and y1 are excluded.
struct Rect {
  int x0 = 0, y0 = 0, x1 = 0, y1 = 0;

  int width() const { return x1 - x0; }
  int height() const { return y1 - y0; }
  bool empty() const { return x1 <= x0 || y1 <= y0; }
};

// Rows of `width` pixels, each `channels` interleaved values. It owns nothing. Values are aligned to their
// size, and Arena::kSlack bytes past the end of the last row can be read.
struct Pixels {
  uint8_t* data = nullptr;
  ptrdiff_t stride = 0;  // bytes from one row to the next
  int width = 0, height = 0, channels = 1;
  Depth depth = Depth::kU8;

  template <typename T = uint8_t>
  T* Row(int y) const {
    return reinterpret_cast<T*>(data + y * stride);
  }

  size_t row_bytes() const { return size_t(width) * channels * ByteSize(depth); }

  // Rows without gaps.
  static Pixels Allocate(Arena& arena, int width, int height, int channels, Depth depth) {
    const size_t stride = static_cast<size_t>(width) * channels * ByteSize(depth);
    return {arena.Allocate<uint8_t>(stride * height),
            static_cast<ptrdiff_t>(stride),
            width,
            height,
            channels,
            depth};
  }
};

// `to` has the shape and depth of `from`.
inline void CopyRows(const Pixels& from, const Pixels& to) {
  for (int y = 0; y < from.height; ++y) std::memcpy(to.Row(y), from.Row(y), from.row_bytes());
}

}  // namespace tfpicpac
