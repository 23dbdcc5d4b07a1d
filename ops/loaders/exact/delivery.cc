#include "ops/loaders/exact/delivery.h"

#include "ops/common/error.h"
#include "ops/common/simd.h"
#include "ops/resample/rearrange.h"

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

template <typename Formula>
void MapLevels(const uint8_t* levels, size_t count, float* to, Formula formula) {
  Vectorized([=] {
#pragma GCC ivdep
    for (size_t i = 0; i < count; ++i) to[i] = formula(levels[i], i);
  });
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
      signed_(spec["signed"].Flag()),
      normalizes_(!spec["mean"].null()) {
  if (type_ != DType::kFloat32 && (type_ != DType::kUint8 || channels_first_ || normalizes_ || signed_)) {
    Fail(ErrorKind::kBadArgument, "these images cannot be ", spec["dtype"].String());
  }
  for (int c = 0; c < 3 && normalizes_; ++c) {
    means_[c] = spec["mean"][c].Number();
    factors_[c] = 1.0 / static_cast<float>(spec["std"][c].Number());
  }
}

void Delivery::Write(const Pixels& image, Size size, void* to, Arena& arena) const {
  if (channels_first_) return WritePlanes(image, size, static_cast<float*>(to), arena);
  WriteInterleaved(image, size, static_cast<uint8_t*>(to), arena);
}

void Delivery::WriteInterleaved(const Pixels& image, Size size, uint8_t* to, Arena& arena) const {
  const size_t count = size_t{3} * size.width, filled = size_t{3} * image.width;
  uint8_t* scratch = arena.Allocate<uint8_t>(count);
  float* means = arena.Allocate<float>(count);
  double* factors = arena.Allocate<double>(count);
  for (size_t i = 0; i < count && normalizes_; ++i) means[i] = means_[i % 3], factors[i] = factors_[i % 3];
  for (int y = 0; y < size.height; ++y, to += count * ByteSize(type_)) {
    uint8_t* levels = type_ == DType::kUint8 ? to : scratch;
    const bool inside = y < image.height;
    if (inside) CopyRow(image, y, bgr_, levels);
    std::fill(levels + (inside ? filled : 0), levels + count, 0);
    if (type_ == DType::kUint8) continue;
    float* out = reinterpret_cast<float*>(to);
    if (normalizes_) {
      MapLevels(levels, count, out, [=](float level, size_t i) { return (level - means[i]) * factors[i]; });
    } else if (signed_) {
      MapLevels(levels, count, out, [](float level, size_t) { return level / 127.5f - 1; });
    } else {
      MapLevels(levels, count, out, [](float level, size_t) { return level; });
    }
  }
}

void Delivery::WritePlanes(const Pixels& image, Size size, float* to, Arena& arena) const {
  const size_t plane = size_t(size.width) * size.height, width = image.width;
  uint8_t* planar = arena.Allocate<uint8_t>(3 * width);
  for (int y = 0; y < size.height; ++y, to += size.width) {
    const size_t filled = y < image.height ? width : 0;
    if (filled && image.channels == 3) Deinterleave(image.Row(y), width, 3, 3, false, planar, width);
    for (int c = 0; c < 3; ++c) {
      const uint8_t* levels =
          filled && image.channels == 1 ? image.Row(y) : planar + (bgr_ ? 2 - c : c) * width;
      float* out = to + c * plane;
      MapLevels(levels, filled, out, [mean = means_[c], factor = factors_[c]](float level, size_t) {
        return (level - mean) * factor;
      });
      std::fill(out + filled, out + size.width, 0.f);
    }
  }
}

}  // namespace tfpicpac::exact
