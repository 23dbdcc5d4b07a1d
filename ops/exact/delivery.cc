#include "ops/exact/delivery.h"

#include "ops/common/error.h"
#include "ops/common/simd.h"

namespace tfpicpac::exact {
namespace {

template <int kChannels, int kFirst>
void Spread(const uint8_t* from, size_t width, uint8_t* to) {
  Vectorized([=] {
    uint8_t* __restrict out = to;
    for (size_t x = 0; x < width; ++x) {
      for (int c = 0; c < 3; ++c)
        out[3 * x + c] = from[kChannels * x + (kChannels == 1 ? 0 : std::abs(kFirst - c))];
    }
  });
}

void CopyRow(const Pixels& image, int y, bool bgr, uint8_t* to) {
  if (image.channels == 1) return Spread<1, 0>(image.Row(y), image.width, to);
  if (bgr) return Spread<3, 2>(image.Row(y), image.width, to);
  std::memcpy(to, image.Row(y), size_t{3} * image.width);
}

}  // namespace

Patch CopyAsColour(const Patch& image, Arena& arena) {
  const Patch copy = Patch::Allocate(arena, image.rect(), 3);
  for (int y = 0; y < copy.pixels.height; ++y) CopyRow(image.pixels, y, false, copy.pixels.Row(y));
  return copy;
}

Delivery::Delivery(const Spec& spec)
    : type_(ParseDType(spec["dtype"])),
      bgr_(spec["bgr"].Flag()),
      channels_first_(spec["channels_first"].Flag()),
      normalizes_(!spec["mean"].null()) {
  if (type_ != DType::kFloat32 && (type_ != DType::kUint8 || channels_first_ || normalizes_)) {
    Fail(ErrorKind::kBadArgument, "these images cannot be ", spec["dtype"].String());
  }
  // mmcv's arithmetic: float32 constants and subtraction, then a product in float64.
  for (int c = 0; c < 3; ++c) {
    const float mean = normalizes_ ? spec["mean"][c].Number() : 0;
    const double factor = normalizes_ ? 1.0 / static_cast<float>(spec["std"][c].Number()) : 1;
    for (int level = 0; level < 256; ++level) values_[c][level] = (level - mean) * factor;
  }
}

void Delivery::Write(const Pixels& image, Size size, void* to, Arena& arena) const {
  if (channels_first_) return WritePlanes(image, size, static_cast<float*>(to));
  WriteInterleaved(image, size, static_cast<uint8_t*>(to), arena);
}

void Delivery::WriteInterleaved(const Pixels& image, Size size, uint8_t* to, Arena& arena) const {
  const size_t count = size_t{3} * size.width, filled = size_t{3} * image.width;
  uint8_t* scratch = arena.Allocate<uint8_t>(count);
  for (int y = 0; y < size.height; ++y, to += count * ByteSize(type_)) {
    uint8_t* levels = type_ == DType::kUint8 ? to : scratch;
    const bool inside = y < image.height;
    if (inside) CopyRow(image, y, bgr_, levels);
    std::fill(levels + (inside ? filled : 0), levels + count, 0);
    if (type_ == DType::kUint8) continue;
    float* out = reinterpret_cast<float*>(to);
    if (!normalizes_) {
      Vectorized([=] { std::copy_n(levels, count, out); });
      continue;
    }
    for (size_t i = 0; i < count; i += 3) {
      for (int c = 0; c < 3; ++c) out[i + c] = values_[c][levels[i + c]];
    }
  }
}

void Delivery::WritePlanes(const Pixels& image, Size size, float* to) const {
  const size_t plane = size_t(size.width) * size.height;
  for (int y = 0; y < size.height; ++y, to += size.width) {
    const int filled = y < image.height ? image.width : 0;
    for (int c = 0; c < 3; ++c) {
      const uint8_t* from = image.Row(filled ? y : 0) + (image.channels == 1 ? 0 : bgr_ ? 2 - c : c);
      float* out = to + c * plane;
      const float* values = values_[c].data();
#pragma GCC unroll 4
      for (int x = 0; x < filled; ++x, from += image.channels) out[x] = values[*from];
      std::fill(out + filled, out + size.width, 0.f);
    }
  }
}

}  // namespace tfpicpac::exact
