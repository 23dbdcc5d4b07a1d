#include <libdeflate.h>

#include <algorithm>

#include "ops/codecs/deflate/inflate.h"
#include "ops/codecs/tiff.h"

namespace tfpicpac {
namespace {

constexpr size_t kAdlerSize = 4;

// Each sum stays in a register, where going through the samples in order would chain them through memory.
template <typename T>
void AddUpDifferences(uint8_t* row, size_t width, size_t samples) {
  for (size_t sample = 0; sample < samples; ++sample) {
    T sum = 0;
#pragma GCC unroll 4
    for (size_t x = 0; x < width; ++x) {
      uint8_t* const at = row + (x * samples + sample) * sizeof(T);
      Store<T>(at, sum += Load<T>(at));
    }
  }
}

}  // namespace

std::optional<TiffInflater> TiffInflater::For(const TiffFile& file, const TiffPage& page, size_t stride,
                                              size_t block_size, Arena& arena) {
  if (!IsDeflate(file.Field(TIFFTAG_COMPRESSION)) || file.Field(TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB ||
      (page.bits > 8 && TIFFIsByteSwapped(file.get()))) {
    return std::nullopt;
  }
  const int predictor = file.Field<uint16_t>(TIFFTAG_PREDICTOR, PREDICTOR_NONE);
  TiffInflater inflater;
  inflater.has_differences_ = predictor == PREDICTOR_HORIZONTAL && (page.bits == 8 || page.bits == 16);
  if (predictor != PREDICTOR_NONE && !inflater.has_differences_) return std::nullopt;
  inflater.file_ = file.bytes();
  inflater.capacity_ = std::min<uint64_t>(block_size + block_size / 8 + 64, file.bytes().size());
  if (const FileParts* parts = file.bytes().parts) {
    inflater.capacity_ = std::min<uint64_t>(inflater.capacity_, parts->max_bytes());
  }
  inflater.stored_ = arena.Allocate<char>(inflater.capacity_ + deflate::kSlack);
  inflater.stride_ = stride;
  inflater.samples_ = page.planar ? 1 : page.samples.channels;
  inflater.bits_ = page.bits;
  return inflater;
}

bool TiffInflater::Read(uint64_t offset, uint64_t stored_size, size_t size, Rect part, uint8_t* to) const {
  if (stored_size > capacity_ || file_.Read(offset, stored_size, stored_) != stored_size) return false;
  std::memset(stored_ + stored_size, 0, deflate::kSlack);
  Bytes stream(stored_, stored_size);
  if (!deflate::HasZlibHeader(stream)) return false;
  stream.remove_prefix(deflate::kZlibHeaderSize);
  const std::optional<size_t> length = deflate::InflateAll(stream, to, size);
  if (!length || *length + kAdlerSize > stream.size() ||
      LoadBig32(&stream[*length]) != libdeflate_adler32(1, to, size)) {
    return false;
  }
  if (has_differences_) {
    const auto add_up = bits_ == 8 ? AddUpDifferences<uint8_t> : AddUpDifferences<uint16_t>;
    for (int y = part.y0; y < part.y1; ++y) add_up(to + y * stride_, part.x1, samples_);
  }
  return true;
}

}  // namespace tfpicpac
