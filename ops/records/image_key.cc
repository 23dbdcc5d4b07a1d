#include "ops/records/image_key.h"

#include <algorithm>
#include <bitset>

#include "ops/common/crc32c.h"
#include "ops/common/error.h"
#include "ops/records/input_file.h"
#include "ops/records/record_parts.h"

namespace tfpicpac {
namespace {

constexpr uint64_t kKeyWindowBytes = 256;
constexpr uint64_t kSmallImageBytes = 4096;  // reading less saves nothing
constexpr uint64_t kChunkBytes = 1 << 20;
constexpr size_t kVariedValues = 32;

// Entropy coding spreads any difference through a file, so a few windows tell such files apart.
bool IsCompressed(Bytes start) { return start.substr(0, 2) == "\xFF\xD8" || start.substr(0, 4) == "\x89PNG"; }

// `read(offset, count)` returns that part of the image.
template <typename Read>
uint32_t ChecksumOfWhole(uint64_t size, const Read& read) {
  uint32_t crc = 0;
  for (uint64_t offset = 0; offset < size; offset += kChunkBytes) {
    crc = Crc32c(read(offset, std::min(kChunkBytes, size - offset)), crc);
  }
  return crc;
}

template <typename Read>
uint32_t ChecksumOfSample(uint64_t size, const Read& read) {
  const std::string start(read(0, kKeyWindowBytes));
  const uint64_t windows = IsCompressed(start) ? 2 : 62, last = size - kKeyWindowBytes;
  if (size <= (windows + 2) * kKeyWindowBytes) return ChecksumOfWhole(size, read);
  uint32_t crc = Crc32c(start);
  std::bitset<256> values;
  for (uint64_t k = 1; k <= windows; ++k) {
    // Steps of the golden ratio never fall in with the rows of an uncompressed image.
    const std::string window(read((k * 40503 % 65536) * last / 65536, kKeyWindowBytes));
    for (const char value : window) values.set(static_cast<uint8_t>(value));
    crc = Crc32c(window, crc);
  }
  // Windows that saw only a plain background would be the same in many images.
  if (values.count() < kVariedValues) return ChecksumOfWhole(size, read);
  return Crc32c(read(last, kKeyWindowBytes), crc);
}

template <typename Read>
uint64_t Key(uint64_t size, const Read& read) {
  return size << 32 | (size <= kSmallImageBytes ? ChecksumOfWhole(size, read) : ChecksumOfSample(size, read));
}

}  // namespace

uint64_t ImageKey(Bytes image) {
  return Key(image.size(), [&](uint64_t offset, uint64_t count) { return image.substr(offset, count); });
}

uint64_t ImageKeyOfFile(const std::string& path) {
  try {
    const InputFile file(path);
    // No record can hold so large a file, and it fails when it is used.
    if (file.size() > UINT32_MAX) return file.size();
    return Key(file.size(), [&](uint64_t offset, uint64_t count) {
      std::string part(count, '\0');
      file.Read(offset, count, part.data());
      return part;
    });
  } catch (const Error& error) {
    Fail(error.kind(), path, ": ", error.what());
  }
}

uint64_t ImageKeyOfRecord(const RecordFile& file, int64_t position) {
  try {
    const RecordParts parts(file, position);
    const std::string extras = parts.Extras();
    Record record;
    record.extras = extras;
    const std::optional<Bytes> stored = record.Find(Extra::kImageKey);
    if (stored && stored->size() == sizeof(uint64_t)) return Load<uint64_t>(stored->data());
    return Key(parts.field_size(0),
               [&](uint64_t offset, uint64_t count) { return parts.Field(0, offset, count); });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadData) throw;
    return position;
  }
}

}  // namespace tfpicpac
