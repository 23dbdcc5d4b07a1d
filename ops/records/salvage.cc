#include "ops/records/salvage.h"

#include <algorithm>

#include "ops/records/record.h"
#include "ops/records/segment.h"

namespace tfpicpac {
namespace {

// Of the header and fields, or 0 unless the header has a field and zeros wherever PicPac writes them.
uint64_t SizeInHeader(const uint8_t* header) {
  const int count = header[8];
  if (count < 1 || count > kMaxFields || header[9] || Load<uint32_t>(header + 12)) return 0;
  uint64_t size = kRecordHeaderBytes;
  for (int k = 0; k < kMaxFields; ++k) {
    const auto descriptor = Load<uint64_t>(header + 16 + 8 * k);
    if (k < count ? descriptor >> 40 : descriptor) return 0;
    size += static_cast<uint32_t>(descriptor);
  }
  return size;
}

std::vector<Salvaged> Walk(const InputFile& file, uint64_t offset, uint64_t multiple) {
  std::vector<Salvaged> found;
  uint8_t header[kRecordHeaderBytes];
  while (found.size() < kSegmentRecords && offset + sizeof header <= file.size()) {
    file.Read(offset, sizeof header, header);
    const uint64_t size = SizeInHeader(header);
    if (size == 0 || size > UINT32_MAX || offset + size > file.size()) break;
    found.push_back({offset, static_cast<uint32_t>(size), Load<float>(header + 4)});
    offset += (size + multiple - 1) / multiple * multiple;
  }
  return found;
}

}  // namespace

std::vector<Salvaged> SalvageRecords(const InputFile& file, uint64_t offset) {
  // The file does not say whether it is padded, but the wrong guess soon misses a header.
  const std::vector<Salvaged> compact = Walk(file, offset, 1), padded = Walk(file, offset, 4096);
  return padded.size() > compact.size() ? padded : compact;
}

}  // namespace tfpicpac
