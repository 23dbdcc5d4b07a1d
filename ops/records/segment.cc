#include "ops/records/segment.h"

#include <algorithm>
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

void SegmentHeader::Seal(uint16_t content_flag, bool has_links, bool is_later) {
  flags = kChecksummed | content_flag | (is_later && !has_links ? kUnlinked : 0);
  signature = kSignature;
  version = has_links || is_later ? kLaterVersion : kPlainVersion;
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
    if (version > kLaterVersion) {
      Fail(ErrorKind::kBadData, "the segment at offset ", offset, " has format version ", version,
           " and this release reads up to ", kLaterVersion, "; upgrade tfpicpac");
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

std::string ReadBlockBytes(const InputFile& file, uint64_t offset, uint64_t size, uint64_t start,
                           uint64_t count) {
  if (start > size || count > size - start) {
    Fail(ErrorKind::kBadData, "the metadata at offset ", offset, " is too short; import the file again");
  }
  if (count == 0) return "";
  // They are read together, which for a remote file is one request.
  const uint64_t first = start / kSegmentBodyBytes;
  std::vector<SegmentHeader> pieces(SegmentsOfBlock(start + count) - first);
  file.Read(offset + first * kSegmentBytes, pieces.size() * kSegmentBytes, pieces.data());
  std::string bytes;
  bytes.reserve(count);
  for (uint64_t i = 0, skip = start % kSegmentBodyBytes; i < pieces.size(); ++i, skip = 0) {
    const uint64_t place = offset + (first + i) * kSegmentBytes;
    pieces[i].Verify(place);
    if (!pieces[i].extended() || pieces[i].block_size != size - (first + i) * kSegmentBodyBytes) {
      Fail(ErrorKind::kBadData, "the metadata at offset ", place, " is out of place; import the file again");
    }
    bytes.append(pieces[i].body() + skip, std::min(kSegmentBodyBytes - skip, count - bytes.size()));
  }
  return bytes;
}

std::vector<Salvaged> SalvageRecords(const InputFile& file, uint64_t offset) {
  // The file does not say whether it is padded, but the wrong guess soon misses a header.
  const std::vector<Salvaged> compact = Walk(file, offset, 1), padded = Walk(file, offset, 4096);
  return padded.size() > compact.size() ? padded : compact;
}

}  // namespace tfpicpac
