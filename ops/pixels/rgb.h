// Rows of three channels, which nearly every image has, with the first and last work on them done in passing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace tfpicpac {

// Values become value * gain + offset, kept from `low` to `high`. Any run of such changes is again one.
struct Ramp {
  float gain = 1, offset = 0, low = 0, high = 255;
};

// A row of each of three 8-bit planes. Up to 7 values past the width are read.
struct ByteRows {
  const uint8_t* rows[3];
  bool ycbcr;                // JFIF's full-range YCbCr, which becomes RGB
  std::optional<Ramp> ramp;  // which follows that
};

// The same as floats, `spacing` apart.
struct FloatRows {
  const float* values;
  size_t spacing;
};

// A channel's values become (value - mean) * factor.
struct Standard {
  float mean = 0, factor = 1;
};
inline constexpr Standard kUnchanged[3];

// Writes three rows, `spacing` apart, up to the next multiple of 8.
void WidenThree(const ByteRows& from, size_t count, float* to, size_t spacing);

// Writes exactly `count` interleaved pixels. `bypass` sends them past the processor's caches where alignment
// allows; FinishBypassing must then follow before another thread reads them.
void InterleaveThree(const ByteRows& from, const Standard standards[3], size_t count, float* to, bool bypass);
void InterleaveThree(const FloatRows& from, const Standard standards[3], size_t count, float* to,
                     bool bypass);
void FinishBypassing();

// The same as bytes, rounded as Convert does.
void InterleaveThree(const ByteRows& from, size_t count, uint8_t* to);

}  // namespace tfpicpac
