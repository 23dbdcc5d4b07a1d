#include "ops/records/salvage.h"

#include <algorithm>

#include "ops/records/record.h"
#include "ops/records/segment.h"

namespace tfpicpac {
namespace {

std::vector<Salvaged> Walk(const InputFile& file, uint64_t offset, uint64_t multiple) {
  std::vector<Salvaged> found;
  char header[kRecordHeaderBytes];
  while (found.size() < kSegmentRecords && offset + sizeof header <= file.size()) {
    file.Read(offset, sizeof header, header);
    const Bytes bytes(header, sizeof header);
    const uint64_t size = ChecksumInHeader(bytes) ? 0 : SizeInHeader(bytes);
    if (size == 0 || size > UINT32_MAX || offset + size > file.size()) break;
    found.push_back({offset, static_cast<uint32_t>(size), LabelInHeader(bytes)});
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
