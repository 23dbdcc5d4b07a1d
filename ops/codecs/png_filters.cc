// Undoes PNG's filters: bands of rows along their diagonals, where the filters need that.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "ops/codecs/png.h"
#include "ops/codecs/png_diagonals.h"

namespace tfpicpac {
namespace {

int Paeth(int left, int up, int corner) {
  const int to_left = std::abs(up - corner), to_up = std::abs(left - corner);
  const int to_corner = std::abs(left + up - 2 * corner);
  const int nearer = to_up < to_left ? up : left;
  return to_corner < std::min(to_left, to_up) ? corner : nearer;
}

void UnfilterRow(uint8_t filter, const uint8_t* __restrict above, size_t size, size_t step,
                 uint8_t* __restrict row) {
  if (filter == kFilterSub) {
    for (size_t i = step; i < size; ++i) row[i] += row[i - step];
  } else if (filter == kFilterUp) {
    for (size_t i = 0; i < size; ++i) row[i] += above[i];
  } else if (filter == kFilterAverage) {
    for (size_t i = 0; i < step; ++i) row[i] += above[i] / 2;
    for (size_t i = step; i < size; ++i) row[i] += (row[i - step] + above[i]) / 2;
  } else if (filter == kFilterPaeth) {
    for (size_t i = 0; i < step; ++i) row[i] += above[i];
    for (size_t i = step; i < size; ++i) row[i] += Paeth(row[i - step], above[i], above[i - step]);
  }
}

// Unfilters bands of rows in a skewed copy.
class Diagonals {
 public:
  static bool Suits(size_t row_size) { return row_size <= 1 << 20; }

  Diagonals(size_t row_size, int pixel_size, Arena& arena)
      : row_size_(row_size),
        pixel_size_(pixel_size),
        // An odd number of cache lines, so that the rows do not compete for a few sets of the cache.
        stride_(((row_size + kBandRows * pixel_size) / 64 + 1) * 64 | 64),
        skewed_(stride_ + pixel_size),
        lanes_(arena.Allocate<uint8_t>((kBandRows + 2) * stride_) + 2 * stride_) {
    std::memset(lanes_ - skewed_, 0, skewed_ + kBandRows * stride_);
  }

  void Unfilter(const uint8_t* filters, const uint8_t* from, size_t spacing, int count, const uint8_t* above,
                uint8_t* to) {
    std::memcpy(lanes_ - skewed_, above, row_size_);
    // The zeros before each row come out as zeros, and so serve the next band too.
    for (int r = 0; r < count; ++r) std::memcpy(lanes_ + r * skewed_, from + r * spacing + 1, row_size_);
    UnfilterDiagonals(filters, count, row_size_, pixel_size_, lanes_, stride_);
    for (int r = 0; r < count; ++r) std::memcpy(to + r * row_size_, lanes_ + r * skewed_, row_size_);
  }

 private:
  const size_t row_size_, pixel_size_, stride_, skewed_;
  uint8_t* const lanes_;
};

}  // namespace

bool UnfilterPng(const Pixels& rows, size_t spacing, int pixel_size, Arena& arena) {
  const size_t size = rows.stride;
  const auto filtered = [&](int y) { return rows.data + y * spacing; };
  uint8_t* zeros = arena.Allocate<uint8_t>(size);
  std::memset(zeros, 0, size);
  const auto above = [&](int y) { return y ? rows.Row(y - 1) : zeros; };
  std::optional<Diagonals> diagonals;
  for (int top = 0; top < rows.height; top += kBandRows) {
    const int count = std::min(kBandRows, rows.height - top);
    uint8_t filters[kBandRows] = {};
    bool serial = false;
    for (int r = 0; r < count; ++r) {
      filters[r] = *filtered(top + r);
      if (filters[r] > kFilterPaeth) return false;
      serial |= filters[r] != kFilterNone && filters[r] != kFilterUp;
    }
    if (serial && Diagonals::Suits(size)) {
      if (!diagonals) diagonals.emplace(size, pixel_size, arena);
      diagonals->Unfilter(filters, filtered(top), spacing, count, above(top), rows.Row(top));
      continue;
    }
    for (int y = top; y < top + count; ++y) {
      std::memmove(rows.Row(y), filtered(y) + 1, size);
      UnfilterRow(filters[y - top], above(y), size, pixel_size, rows.Row(y));
    }
  }
  return true;
}

}  // namespace tfpicpac
