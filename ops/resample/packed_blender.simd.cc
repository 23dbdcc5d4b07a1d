#include "ops/resample/packed_blender.h"

#include "ops/common/vectors.simd.h"

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::HWY_NAMESPACE {
namespace {

constexpr int kBits = PackedBlender::kBits, kOne = 1 << kBits;
constexpr size_t kMostPlanes = PackedBlender::kMostPlanes;

void PackPlanes(const Planes& planes, uint32_t* packed) {
  for (int y = 0, width = planes[0].width; y < planes[0].height; ++y) {
    const uint8_t* in[kMostPlanes];
    for (size_t c = 0; c < kMostPlanes; ++c) in[c] = planes[std::min(c, planes.size() - 1)].Row(y);
    uint32_t* __restrict out = packed + size_t(y) * width;
#pragma GCC ivdep
    for (int x = 0; x < width; ++x)
      out[x] = in[0][x] | in[1][x] << 8 | in[2][x] << 16 | uint32_t{in[3][x]} << 24;
  }
}

// Each output gets the offset of its upper left neighbour, and its weights: a byte for left and one for
// right, and the lower row's as a fraction of 2^15. The bytes are negated, since a signed one cannot hold
// 128.
HWY_INLINE void FindNeighbours(const float* xs, const float* ys, const PackedBlender::Buffers& buffers) {
  const int count = buffers.count, stride = buffers.stride;
  uint32_t* __restrict offsets = buffers.offsets;
  uint32_t* __restrict weights = buffers.weights;
#pragma GCC ivdep
  for (int x = 0; x < count; ++x) {
    const int column = static_cast<int>(xs[x] * kOne + 0.5f), row = static_cast<int>(ys[x] * kOne + 0.5f);
    const uint32_t fx = column & (kOne - 1), fy = row & (kOne - 1);
    offsets[x] = (row >> kBits) * stride + (column >> kBits);
    weights[x] = (fx + kOne) | (-fx & 0xFF) << 8 | fy << (31 - kBits);
  }
}

// Outputs kFirst and kFirst + 1 of the four from `x` on, and the like of the next four in a second block.
// Each is four 16-bit values with kBits of fraction.
template <int kFirst>
HWY_INLINE VI16 BlendTwo(const PackedBlender::Buffers& buffers, int x) {
  constexpr uint8_t a = 4 * kFirst, b = a + 4;  // where the two outputs' weights are
  static constexpr uint8_t kAcross[16] = {a, a + 1, a, a + 1, a, a + 1, a, a + 1,
                                          b, b + 1, b, b + 1, b, b + 1, b, b + 1};
  static constexpr uint8_t kDown[16] = {a + 2, a + 3, a + 2, a + 3, a + 2, a + 3, a + 2, a + 3,
                                        b + 2, b + 3, b + 2, b + 3, b + 2, b + 3, b + 2, b + 3};
  static constexpr uint8_t kByChannel[16] = {0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15};
  const auto weights = LoadU(Tag<uint32_t>(), buffers.weights + x);
  const VI8 across = BitCast(di8, PickBytes(weights, kAcross));
  VI16 negated[2];
  for (int r = 0; r < 2; ++r) {
    const VU8 pairs = GatherHalves(du8, buffers.packed + r * buffers.stride, buffers.offsets + x + kFirst, 4);
    negated[r] = MulPairs(PickBytes(pairs, kByChannel), across);
  }
  return MulFixedPoint15(negated[0] - negated[1], BitCast(di16, PickBytes(weights, kDown))) - negated[0];
}

void BlendToBytes(const float* xs, const float* ys, const PackedBlender::Buffers buffers, const Planes& to,
                  int y) {
  FindNeighbours(xs, ys, buffers);
  uint8_t* out[kMostPlanes];
  for (size_t c = 0; c < kMostPlanes; ++c) out[c] = c < to.size() ? to[c].Row(y) : buffers.unused;
  const VI16 unit = Set(di16, 1 << (15 - kBits));
  for (int x = 0; x < buffers.count; x += kLanes<int32_t>) {
    const VU8 pixels =
        Pack(MulFixedPoint15(BlendTwo<0>(buffers, x), unit), MulFixedPoint15(BlendTwo<2>(buffers, x), unit));
    StoreFourRows(TransposeFours(pixels), out, x);
  }
}

void BlendToFloats(const float* xs, const float* ys, const PackedBlender::Buffers buffers, const Planes& to,
                   int y) {
  FindNeighbours(xs, ys, buffers);
  const size_t channels = to.size();
  float* out[kMostPlanes] = {};
  for (size_t c = 0; c < channels; ++c) out[c] = to[c].Row<float>(y);
  for (int x = 0; x < buffers.count; x += kLanes<int32_t>) {
    const VI16 a = BlendTwo<0>(buffers, x), b = BlendTwo<2>(buffers, x), zero = Zero(di16);
    const VI16 even = Lower<int16_t>(a, b), odd = Upper<int16_t>(a, b);
    const VI16 twos[2] = {Lower<int16_t>(even, odd), Upper<int16_t>(even, odd)};
#pragma GCC unroll 4
    for (size_t c = 0; c < kMostPlanes; ++c) {
      const VI16 sums = c % 2 ? Upper<int16_t>(twos[c / 2], zero) : Lower<int16_t>(twos[c / 2], zero);
      if (c < channels) StoreU(ConvertTo(df, BitCast(di32, sums)) * Set(df, 1.f / kOne), df, out[c] + x);
    }
  }
}

}  // namespace
}  // namespace tfpicpac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tfpicpac {

PackedBlender::PackedBlender(const Planes& planes, int count, Arena& arena) {
  buffers_.count = count;
  buffers_.stride = planes[0].width;
  // The neighbours past the last column and row are read, with weight 0.
  buffers_.packed = arena.Allocate<uint32_t>(size_t(planes[0].width) * (planes[0].height + 1));
  buffers_.offsets = arena.Allocate<uint32_t>(count);
  buffers_.weights = arena.Allocate<uint32_t>(count);
  buffers_.unused = arena.Allocate<uint8_t>(count);
  TFPICPAC_DISPATCH(PackPlanes)(planes, buffers_.packed);
}

void PackedBlender::Blend(const float* xs, const float* ys, const Planes& to, int y) const {
  if (to[0].depth == Depth::kF32) return TFPICPAC_DISPATCH(BlendToFloats)(xs, ys, buffers_, to, y);
  TFPICPAC_DISPATCH(BlendToBytes)(xs, ys, buffers_, to, y);
}

}  // namespace tfpicpac
#endif
