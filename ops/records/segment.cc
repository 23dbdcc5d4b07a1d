#include "ops/records/segment.h"

#include <cstring>

#include "ops/common/crc32c.h"
#include "ops/common/error.h"
#include "ops/records/record.h"

namespace tfpicpac {
namespace {

uint32_t Checksum(const SegmentHeader& header) {
  const Bytes bytes(reinterpret_cast<const char*>(&header), sizeof header);
  return Crc32c(bytes.substr(offsetof(SegmentHeader, signature)),
                Crc32c(bytes.substr(0, offsetof(SegmentHeader, crc))));
}

}  // namespace

void SegmentHeader::Seal(uint16_t content_flag) {
  flags = kChecksummed | content_flag;
  signature = kSignature;
  version = kVersion;
  crc = Checksum(*this);
}

bool SegmentHeader::unfinished() const {
  if (link != 0) return false;
  SegmentHeader begun;
  begun.Seal(kExtendedRecords);
  return std::memcmp(this, &begun, kSegmentHeadBytes) == 0;
}

void SegmentHeader::Verify(uint64_t offset) const {
  const auto damaged = [offset](const char* sign) {
    Fail(ErrorKind::kBadData, "the segment header at offset ", offset, " is damaged (", sign,
         "); tfpicpac repair saves what is intact");
  };
  if (unfinished()) return;
  if (magic != kMagic) damaged("it lacks the magic number");
  if (extended()) {
    if (crc != Checksum(*this)) damaged("its checksum does not match");
    if (version > kVersion) {
      Fail(ErrorKind::kBadData, "the segment at offset ", offset, " has format version ", version,
           " and this release reads up to ", kVersion, "; upgrade tfpicpac");
    }
    if ((flags & kMetadata) && (count != 0 || link == 0)) damaged("it mixes metadata and records");
  } else if (link == 0 && count != 0) {
    damaged("it has records but no link");
  }
  if (count > kSegmentRecords) damaged("it claims too many records");
  if (link == 0) return;
  uint64_t end = offset + kSegmentBytes;
  for (int i = 0; i < count; ++i) {
    if (sizes[i] < kRecordHeaderBytes) damaged("a record is smaller than its own header");
    end += sizes[i];
  }
  if (end != link) damaged("its records do not end at its link");
}

}  // namespace tfpicpac
