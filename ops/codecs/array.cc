#include "ops/codecs/array.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "ops/codecs/formats.h"
#include "ops/common/simd.h"

namespace tfpicpac {
namespace {

Strides StridesOf(const StoredArray& array) {
  const ptrdiff_t pixel_size = ptrdiff_t{array.channels} * array.type.size;
  return array.strides.value_or(Strides{pixel_size * array.width, pixel_size, array.type.size});
}

bool IsInterleaved(const StoredArray& array) {
  const Strides strides = StridesOf(array);
  return strides.x == ptrdiff_t{array.channels} * array.type.size &&
         (strides.channel == array.type.size || array.channels == 1);
}

// The general case: any order of axes, channels and bytes.
template <typename From, typename Convert>
void Gather(const StoredArray& array, Rect region, const Pixels& to, Convert convert) {
  using To = decltype(convert(From{}));
  const size_t channels = array.channels;
  const auto [y_step, x_step, c_step] = StridesOf(array);
  const bool big_endian = array.type.big_endian, bgr = array.bgr;
  for (int y = region.y0; y < region.y1; ++y) {
    To* pixel = to.Row<To>(y - region.y0);
    for (int x = region.x0; x < region.x1; ++x, pixel += channels) {
      const uint8_t* from = array.data + y * y_step + x * x_step;
      for (size_t c = 0; c < channels; ++c, from += c_step) {
        uint8_t bytes[sizeof(From)];
        big_endian ? std::reverse_copy(from, from + sizeof bytes, bytes)
                   : std::copy_n(from, sizeof bytes, bytes);
        pixel[c] = convert(Load<From>(bytes));
      }
      if (bgr) std::swap(pixel[0], pixel[2]);
    }
  }
}

float HalfToFloat(uint16_t half) {
  const int exponent = half >> 10 & 31, fraction = half & 1023;
  const uint32_t bits = (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13;
  return std::copysign(exponent ? Load<float>(&bits) : fraction * 0x1p-24f, half & 0x8000 ? -1.0f : 1.0f);
}

template <typename From>
int32_t Narrow(From value) {
  const auto narrow = static_cast<int32_t>(value);
  if (static_cast<From>(narrow) != value || (std::is_unsigned_v<From> && narrow < 0)) {
    Fail(ErrorKind::kBadData, "the image holds the integer ", value,
         ", which does not fit int32; save it as float32 or float64");
  }
  return narrow;
}

template <int kChannels>
void SwapRedAndBlue(const uint8_t* __restrict from, size_t pixels, uint8_t* __restrict to) {
  for (size_t at = 0; at < pixels * kChannels; at += kChannels) {
    for (int c = 0; c < kChannels; ++c) to[at + c] = from[at + (c < 3 ? 2 - c : c)];
  }
}

void CopyRows(const StoredArray& array, Rect region, const Pixels& to) {
  const size_t pixel_size = array.channels * static_cast<size_t>(array.type.size), width = to.width;
  const Strides strides = StridesOf(array);
  for (int y = region.y0; y < region.y1; ++y) {
    const uint8_t* from = array.data + y * strides.y + region.x0 * strides.x;
    uint8_t* row = to.Row(y - region.y0);
    if (!array.bgr) {
      std::memcpy(row, from, width * pixel_size);
    } else if (array.channels == 3) {
      Vectorized([=] { SwapRedAndBlue<3>(from, width, row); });
    } else {
      Vectorized([=] { SwapRedAndBlue<4>(from, width, row); });
    }
  }
}

void InterleaveRow(const uint8_t* __restrict from, ptrdiff_t plane, size_t pixels, uint8_t* __restrict to) {
  for (size_t x = 0; x < pixels; ++x) {
    for (int c = 0; c < 3; ++c) to[3 * x + c] = (from + c * plane)[x];
  }
}

// Three planes of bytes, which is how keras.datasets holds CIFAR.
void InterleavePlanes(const StoredArray& array, Rect region, const Pixels& to) {
  const Strides strides = StridesOf(array);
  Vectorized([=] {
    for (int y = region.y0; y < region.y1; ++y) {
      InterleaveRow(array.data + y * strides.y + region.x0, strides.channel, to.width, to.Row(y - region.y0));
    }
  });
}

}  // namespace

std::optional<Depth> DepthFor(ValueType type) {
  const bool is_signed = type.kind == 'i';
  if (is_signed || type.kind == 'u') {
    if (type.size == 1) return is_signed ? Depth::kI8 : Depth::kU8;
    if (type.size == 2) return is_signed ? Depth::kI16 : Depth::kU16;
    if (type.size == 4 || type.size == 8) return Depth::kI32;
  }
  if (type.kind == 'f' && (type.size == 2 || type.size == 4)) return Depth::kF32;
  if (type.kind == 'f' && type.size == 8) return Depth::kF64;
  if (type.kind == 'b' && type.size == 1) return Depth::kU8;
  return std::nullopt;
}

ImageInfo Describe(const StoredArray& array) {
  ImageInfo info;
  info.width = array.width;
  info.height = array.height;
  info.channels = array.channels;
  info.alpha = array.channels == 4;
  info.depth = *DepthFor(array.type);
  return info;
}

Pixels CopyRegion(const StoredArray& array, Rect region, Arena& arena) {
  const auto [kind, size, big_endian] = array.type;
  const Pixels to =
      Pixels::Allocate(arena, region.width(), region.height(), array.channels, *DepthFor(array.type));
  if (kind == 'b') {
    Gather<uint8_t>(array, region, to, [](uint8_t value) -> uint8_t { return value != 0; });
  } else if (kind == 'f' && size == 2) {
    Gather<uint16_t>(array, region, to, HalfToFloat);
  } else if (kind == 'u' && size == 4) {
    Gather<uint32_t>(array, region, to, Narrow<uint32_t>);
  } else if (kind == 'u' && size == 8) {
    Gather<uint64_t>(array, region, to, Narrow<uint64_t>);
  } else if (kind == 'i' && size == 8) {
    Gather<int64_t>(array, region, to, Narrow<int64_t>);
  } else if (IsInterleaved(array) && (size == 1 || !(big_endian || array.bgr))) {
    CopyRows(array, region, to);
  } else if (size == 1 && array.channels == 3 && StridesOf(array).x == 1) {
    InterleavePlanes(array, region, to);
  } else {
    VisitDepth(to.depth,
               [&](auto zero) { Gather<decltype(zero)>(array, region, to, [](auto v) { return v; }); });
  }
  return to;
}

}  // namespace tfpicpac
