#include "ops/codecs/fast/residuals.h"

#include "ops/common/simd.h"

namespace tfpicpac::fast {
namespace {

// Calls `visit` with a zero of the unsigned type that is as wide as `depth`.
template <typename Visitor>
void VisitWidth(Depth depth, Visitor visit) {
  switch (ByteSize(depth)) {
    case 1:
      return visit(uint8_t{});
    case 2:
      return visit(uint16_t{});
    case 4:
      return visit(uint32_t{});
    default:
      return visit(uint64_t{});
  }
}

constexpr int kGreen = 1;
constexpr bool IsRedOrBlue(int channel, int channels) {
  return (channels == 3 || channels == 4) && (channel == 0 || channel == 2);
}

// 0, -1, 1, -2 ... become 0, 1, 2, 3 ...
template <typename T>
T Zigzag(T value) {
  return (value << 1) ^ -(value >> (8 * sizeof(T) - 1));
}

template <typename T>
T Unzigzag(T value) {
  return static_cast<T>(value >> 1) ^ static_cast<T>(value & 1 ? ~T{0} : 0);
}

template <typename T>
void Take(const Pixels& tile, uint8_t* to) {
  const int width = tile.width, channels = tile.channels;
  for (int y = 0; y < tile.height; ++y) {
    const T *row = tile.Row<T>(y), *above = y > 0 ? tile.Row<T>(y - 1) : nullptr;
    const auto difference = [=](int x, int c) -> T {
      return row[x * channels + c] - (above ? above[x * channels + c] : 0);
    };
    for (int c = 0; c < channels; ++c, to += width * sizeof(T)) {
      const bool less_green = IsRedOrBlue(c, channels);
      for (int x = 0; x < width; ++x) {
        const T residual = Zigzag<T>(difference(x, c) - (less_green ? difference(x, kGreen) : 0));
        for (size_t k = 0; k < sizeof(T); ++k) to[k * width + x] = residual >> (8 * k);
      }
    }
  }
}

template <typename T>
void AddPlane(const uint8_t* __restrict residuals, size_t width, T* __restrict sums) {
  for (size_t x = 0; x < width; ++x) {
    T residual = 0;
    for (size_t k = 0; k < sizeof(T); ++k) residual |= static_cast<T>(residuals[k * width + x]) << (8 * k);
    sums[x] += Unzigzag(residual);
  }
}

template <typename T>
void AddRow(const uint8_t* residuals, size_t width, int channels, T* sums) {
  if constexpr (sizeof(T) == 1) return AddPlane(residuals, width * channels, sums);
  for (int c = 0; c < channels; ++c) AddPlane(residuals + c * width * sizeof(T), width, sums + c * width);
}

template <typename T>
void Interleave(const T* __restrict sums, size_t width, int channels, T* __restrict row) {
  for (size_t x = 0; x < width; ++x) {
    for (int c = 0; c < channels; ++c) {
      row[x * channels + c] = sums[c * width + x] + (IsRedOrBlue(c, channels) ? sums[kGreen * width + x] : 0);
    }
  }
}

// `kChannels` is 0 for any number.
template <typename T, int kChannels>
void Sum(const uint8_t* residuals, int skipped, const Pixels& rows, T* sums) {
  Vectorized([=] {
    const int channels = kChannels ? kChannels : rows.channels;
    const size_t width = rows.width, row_bytes = width * channels * sizeof(T);
    std::memset(sums, 0, row_bytes);
    for (int y = -skipped; y < rows.height; ++y) {
      AddRow(residuals + (y + skipped) * row_bytes, width, channels, sums);
      if (y >= 0) Interleave(sums, width, channels, rows.Row<T>(y));
    }
  });
}

}  // namespace

void TakeResiduals(const Pixels& tile, uint8_t* residuals) {
  VisitWidth(tile.depth, [&](auto zero) { Take<decltype(zero)>(tile, residuals); });
}

void SumResiduals(const uint8_t* residuals, int skipped, const Pixels& rows, uint8_t* sums) {
  VisitWidth(rows.depth, [&](auto zero) {
    using T = decltype(zero);
    auto sum = rows.channels == 1 ? Sum<T, 1> : Sum<T, 0>;
    if constexpr (sizeof(T) <= 2) sum = rows.channels == 3 ? Sum<T, 3> : rows.channels == 4 ? Sum<T, 4> : sum;
    sum(residuals, skipped, rows, reinterpret_cast<T*>(sums));
  });
}

}  // namespace tfpicpac::fast
