#include "ops/loaders/picpac/values.h"

#include <algorithm>
#include <cmath>

#include "ops/common/simd.h"

namespace tfpicpac::picpac {
namespace {

template <typename T>
void WriteAs(const Planes& planes, bool channels_first, T* to) {
  const size_t width = planes[0].width, height = planes[0].height, channels = planes.size();
  for (size_t y = 0; y < height; ++y) {
    T* out = to + y * width * channels;
    if (channels == 3 && !channels_first) {
      Vectorized([=, a = planes[0].Row<T>(y), b = planes[1].Row<T>(y), c = planes[2].Row<T>(y)] {
#pragma GCC ivdep
        for (size_t x = 0; x < width; ++x) out[3 * x] = a[x], out[3 * x + 1] = b[x], out[3 * x + 2] = c[x];
      });
      continue;
    }
    for (size_t c = 0; c < channels; ++c) {
      const T* in = planes[c].Row<T>(y);
      if (channels_first || channels == 1) {
        std::copy_n(in, width, to + (c * height + y) * width);
      } else {
        for (size_t x = 0; x < width; ++x) out[x * channels + c] = in[x];
      }
    }
  }
}

}  // namespace

DType TypeOf(Depth depth) {
  return depth == Depth::kU8    ? DType::kUint8
         : depth == Depth::kU16 ? DType::kUint16
         : depth == Depth::kI32 ? DType::kInt32
                                : DType::kFloat32;
}

double Saturate(double value, Depth depth) {
  if (depth == Depth::kF32) return value;
  if (std::isnan(value)) return 0;
  const double most = depth == Depth::kU8 ? 255 : depth == Depth::kU16 ? 65535 : INT32_MAX;
  return std::nearbyint(std::clamp(value, depth == Depth::kI32 ? -most - 1 : 0, most));
}

void RoundValues(float* values, size_t count, Depth depth) {
  if (depth == Depth::kI32) {
    for (size_t i = 0; i < count; ++i)
      values[i] = std::min<float>(Saturate(values[i], depth), 0x1.fffffep30f);
  } else {
    Vectorized([=, most = depth == Depth::kU8 ? 255.f : 65535.f] {
      for (size_t i = 0; i < count; ++i)
        values[i] = std::min(std::max(0.f, values[i]), most) + 0x1p23f - 0x1p23f;
    });
  }
}

Pixels ExtractPlane(const Pixels& pixels, int channel, Depth depth, Arena& arena) {
  const bool bytes = pixels.depth == Depth::kU8;
  const bool exact = bytes || depth == Depth::kF32 || pixels.depth == depth;
  const Pixels plane =
      AllocatePlane(arena, {pixels.width, pixels.height}, bytes ? Depth::kU8 : StoredAs(depth));
  VisitDepth(pixels.depth, [&](auto from) {
    VisitStored(plane.depth, [&](auto to) {
      for (int y = 0; y < plane.height; ++y) {
        const auto* in = pixels.Row<decltype(from)>(y) + channel;
        auto* out = plane.Row<decltype(to)>(y);
        for (size_t x = 0, width = plane.width, step = pixels.channels; x < width; ++x) {
          out[x] = exact ? decltype(to)(in[x * step]) : decltype(to)(Saturate(in[x * step], depth));
        }
      }
    });
  });
  return plane;
}

Pixels FilledPlane(Size size, Depth depth, double value, Arena& arena) {
  const Pixels plane = AllocatePlane(arena, size, StoredAs(depth));
  VisitStored(plane.depth, [&](auto zero) {
    using T = decltype(zero);
    std::fill(plane.Row<T>(0), plane.Row<T>(size.height), static_cast<T>(Saturate(value, depth)));
  });
  return plane;
}

Pixels CastPlane(const Pixels& plane, Depth stored, Arena& arena) {
  if (plane.depth == stored) return plane;
  const Pixels cast = AllocatePlane(arena, {plane.width, plane.height}, stored);
  VisitStored(plane.depth, [&](auto in) {
    VisitStored(stored, [&](auto out) {
      Vectorized([from = plane, to = cast] {
        for (int y = 0; y < to.height; ++y) {
          std::copy_n(from.Row<decltype(in)>(y), to.width, to.Row<decltype(out)>(y));
        }
      });
    });
  });
  return cast;
}

void WritePlanes(const Planes& planes, bool channels_first, void* to) {
  VisitStored(planes[0].depth,
              [&](auto zero) { WriteAs(planes, channels_first, static_cast<decltype(zero)*>(to)); });
}

}  // namespace tfpicpac::picpac
