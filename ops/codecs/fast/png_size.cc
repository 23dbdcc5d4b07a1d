#include "ops/codecs/fast/png_size.h"

#include <libdeflate.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include "ops/common/simd.h"

namespace tfpicpac::fast {
namespace {

// A thorough search for repeats gains little in a photo, and much in a drawing.
constexpr int kLevelForPhotos = 2, kLevelForDrawings = 8;
constexpr uint64_t kChunkBytes = 57;    // what the smallest PNG has beside its pixels
constexpr size_t kBandBytes = 1 << 20;  // are compressed at a time

// Subtracts from each byte the prediction of PNG's Paeth filter. `step` is the size of a pixel.
void FilterRow(const uint8_t* row, const uint8_t* above, size_t size, size_t step, uint8_t* to) {
  Vectorized([=] {
    for (size_t i = 0; i < step; ++i) to[i] = row[i] - above[i];
    for (size_t i = step; i < size; ++i) {
      const int16_t left = row[i - step], up = above[i], corner = above[i - step];
      const int16_t to_left = std::abs(up - corner), to_up = std::abs(left - corner);
      const int16_t to_corner = std::abs(left + up - 2 * corner);
      const int16_t nearer = to_up <= to_corner ? up : corner;
      to[i] = row[i] - (to_left <= std::min(to_up, to_corner) ? left : nearer);
    }
  });
}

// Packs values into this many bits each. `to` is zeroed.
void PackRow(const uint8_t* values, size_t count, int bits, uint8_t* to) {
  for (size_t i = 0; i < count; ++i) to[i * bits / 8] |= values[i] << (i * bits % 8);
}

size_t DeflatedSize(const std::vector<uint8_t>& bytes, int level) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  std::vector<uint8_t> deflated(libdeflate_deflate_compress_bound(compressor.get(), bytes.size()));
  return libdeflate_deflate_compress(compressor.get(), bytes.data(), bytes.size(), deflated.data(),
                                     deflated.size());
}

size_t SizeWithFilter(const Pixels& image, int top, int rows) {
  const size_t row_bytes = image.row_bytes();
  std::vector<uint8_t> band(rows * row_bytes), zeros(row_bytes);
  for (int y = top; y < top + rows; ++y) {
    const uint8_t* above = y > 0 ? image.Row(y - 1) : zeros.data();
    FilterRow(image.Row(y), above, row_bytes, row_bytes / image.width, &band[(y - top) * row_bytes]);
  }
  const size_t size = DeflatedSize(band, kLevelForPhotos);
  return size < band.size() / 3 ? DeflatedSize(band, kLevelForDrawings) : size;
}

// Each byte of the image takes `bits`.
size_t SizeWithoutFilter(const Pixels& image, int top, int rows, int bits) {
  const size_t row_bytes = (image.row_bytes() * bits + 7) / 8;
  std::vector<uint8_t> band(rows * row_bytes);
  for (int y = 0; y < rows; ++y) PackRow(image.Row(top + y), image.row_bytes(), bits, &band[y * row_bytes]);
  return DeflatedSize(band, kLevelForDrawings);
}

}  // namespace

uint64_t EstimatePngSize(const Pixels& image, int palette_entries) {
  const bool is_indexed = palette_entries > 0 && image.channels == 1;
  int bits = is_indexed ? 1 : 8;
  while (1 << bits < palette_entries) bits *= 2;
  const int band_rows = std::clamp<size_t>(kBandBytes / image.row_bytes(), 1, image.height);
  uint64_t total = kChunkBytes;
  for (int top = 0; top < image.height; top += band_rows) {
    const int rows = std::min(band_rows, image.height - top);
    const size_t filtered = SizeWithFilter(image, top, rows);
    // Palettes and drawings are often smaller without a filter, and photos never.
    const bool is_drawing = is_indexed || filtered < rows * image.row_bytes() / 4;
    total += is_drawing ? std::min(filtered, SizeWithoutFilter(image, top, rows, bits)) : filtered;
  }
  return total;
}

}  // namespace tfpicpac::fast
