#include "ops/records/survey.h"

#include <algorithm>
#include <utility>

#include "ops/common/crc32c.h"
#include "ops/common/error.h"
#include "ops/records/links.h"

namespace tfpicpac {
namespace {

constexpr uint64_t kWindowBytes = 1 << 20;
constexpr int kMostExtras = 64;

// The reason of a kBadData that `work` throws, without its advice; "" if it throws none.
template <typename Work>
std::string FaultOf(Work work) {
  try {
    work();
    return "";
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadData) throw;
    const std::string message = error.what();
    return message.substr(0, message.find("; tfpicpac repair"));
  }
}

// Bytes that were inserted or removed before it put a header out of place, but leave what it holds sound.
bool IsDisplacedMetadata(const SegmentHeader& header) {
  return header.holds_metadata() && FaultOf([&] { header.Verify(header.link - kSegmentBytes); }).empty();
}

}  // namespace

Survey::Survey(const std::string& path, int64_t max_record_bytes, Prober probe, uint64_t start)
    : file_(path, /*fresh_links=*/true),
      max_record_bytes_(max_record_bytes),
      probe_(probe),
      offset_(start),
      position_(start == 0 ? 0 : -1),
      checksummed_(start != 0),
      effort_left_(64 * file_.size() + (1 << 28)) {}

std::vector<Finding> Survey::Next() {
  SegmentHeader header;
  while (findings_.empty() && offset_ < file_.size()) {
    if (searching_) {
      Search();
    } else if (std::string fault = ReadHeader(offset_, header); !fault.empty()) {
      findings_.push_back({-1, offset_, 0, false, std::move(fault)});
      searching_ = true;
      position_ = -1;
      expected_ = offset_ + kSegmentBytes;
    } else if (header.holds_metadata()) {
      TakeMetadata(header);
      offset_ += kSegmentBytes;
    } else {
      TakeRecords(header);
    }
  }
  return std::exchange(findings_, {});
}

Record Survey::Read(const Finding& finding, int64_t max_bytes, Arena& arena) const {
  Record record = ReadStored(finding, max_bytes, arena);
  FollowLinks(file_, max_bytes, arena, record);
  return record;
}

void Survey::PrefetchLinked(const Finding& finding) const {
  if (!file_.remote()) return;
  Arena arena;
  FaultOf([&] { PrefetchLinks(file_, ReadStored(finding, max_record_bytes_, arena)); });
}

Record Survey::ReadStored(const Finding& finding, int64_t max_bytes, Arena& arena) const {
  if (finding.offset + finding.size > file_.size())
    Fail(ErrorKind::kBadData, "the file ends before the record does");
  if (finding.size > static_cast<uint64_t>(max_bytes)) {
    Fail(ErrorKind::kBadData, "the record has ", finding.size, " bytes, over the limit of ", max_bytes,
         "; raise max_record_bytes");
  }
  char* stored = arena.Allocate<char>(finding.size);
  file_.Read(finding.offset, finding.size, stored, Granularity::kBlock);
  return ParseRecord(Bytes(stored, finding.size), finding.extended, finding.offset);
}

Bytes Survey::LastBlock(uint16_t kind) const {
  const auto found = blocks_.find(kind);
  return found == blocks_.end() ? Bytes("") : found->second;
}

// Returns why the header is of no use, or "".
std::string Survey::ReadHeader(uint64_t offset, SegmentHeader& header) const {
  if (offset + kSegmentBytes > file_.size()) return "the file ends inside a segment header";
  file_.Read(offset, kSegmentBytes, &header);
  const std::string fault = FaultOf([&] { header.Verify(offset); });
  return fault.empty() && header.link == 0 ? "its writer has not finished this segment" : fault;
}

void Survey::TakeMetadata(SegmentHeader& header) {
  if (header.block_size != block_left_) block_.clear();
  const uint64_t piece = std::min<uint64_t>(header.block_size, kSegmentBodyBytes);
  block_.append(header.body(), piece);
  block_left_ = header.block_size - piece;
  if (block_left_ == 0) blocks_[header.block_kind] = std::exchange(block_, {});
  checksummed_ = true;
}

void Survey::TakeRecords(const SegmentHeader& header) {
  const bool extended = header.extended() && (header.flags & SegmentHeader::kExtendedRecords);
  checksummed_ |= extended;
  offset_ += kSegmentBytes;
  SegmentHeader next;
  // If bytes were inserted or removed, this header no longer says where its records are.
  const bool in_place = header.link == file_.size() || ReadHeader(header.link, next).empty();
  for (int i = 0; i < header.count; offset_ += header.sizes[i++]) {
    Finding finding{position_ < 0 ? -1 : position_++, offset_, header.sizes[i], extended, {}};
    arena_.Reset();
    finding.fault = FaultOf([&] {
      const Record record = ReadStored(finding, max_record_bytes_, arena_);
      by_label2_ |= header.groups[i] != record.label && header.groups[i] == record.label2;
    });
    findings_.push_back(finding);
    if (!finding.fault.empty() && extended && !in_place) {
      if (header.link > file_.size()) {
        findings_.back().fault +=
            Concat("; the file is too short for the ", header.count - i - 1, " that are listed after it");
      }
      searching_ = true;
      position_ = -1;
      expected_ = offset_ + finding.size;
      offset_ -= kRecordHeaderBytes - 1;  // what came before may have lost bytes like those that follow it
      return;
    }
  }
}

// Goes on to the next record or sound header.
void Survey::Search() {
  const uint64_t padded = (expected_ + kPageBytes - 1) / kPageBytes * kPageBytes;
  Finding found;
  bool blank = true;  // between where a record was expected and here
  for (; offset_ < file_.size(); ++offset_) {
    const Bytes bytes = Peek(offset_, kRecordHeaderBytes);
    if (bytes.size() == kRecordHeaderBytes && effort_left_ > 0) {
      if (Load<uint32_t>(bytes.data()) == SegmentHeader::kMagic) {
        effort_left_ -= std::min(effort_left_, kSegmentBytes);
        SegmentHeader header;
        searching_ = !ReadHeader(offset_, header).empty();
        if (!searching_) break;
        if (IsDisplacedMetadata(header)) TakeMetadata(header);
      }
      if (SizeInHeader(bytes))
        found = RecordAt(offset_, offset_ == expected_ || (blank && offset_ == padded));
      if (found.size) break;
    }
    blank &= offset_ < expected_ || (offset_ < padded && !checksummed_ && Peek(offset_, 1)[0] == 0);
  }
  if (offset_ > expected_ && !blank) {
    const char* cause = effort_left_ ? " bytes hold no intact record" : " bytes were too confusing to search";
    findings_.push_back({-1, expected_, offset_ - expected_, false, Concat(offset_ - expected_, cause)});
  }
  if (!found.size) return;
  findings_.push_back(found);
  expected_ = offset_ += found.size;
}

// Of size 0 if there is none. `expected` says that one should start here.
Finding Survey::RecordAt(uint64_t offset, bool expected) {
  const Bytes header = Peek(offset, kRecordHeaderBytes);
  const uint64_t fields_end = SizeInHeader(header);
  const bool extended = checksummed_ || ChecksumInHeader(header);
  if (fields_end > std::min<uint64_t>(file_.size() - offset, max_record_bytes_)) return {};
  effort_left_ -= std::min(effort_left_, fields_end);
  Finding finding{-1, offset, extended ? SizeByChecksum(offset, fields_end) : fields_end, extended, {}};
  checksummed_ |= extended && finding.size;
  if (extended || expected) return finding;
  arena_.Reset();
  const auto probe = [&] { probe_(ReadStored(finding, max_record_bytes_, arena_).fields[0]); };
  return FaultOf(probe).empty() ? finding : Finding();
}

// A header does not say how many extras follow, so this takes one after another until the checksum matches.
uint64_t Survey::SizeByChecksum(uint64_t offset, uint64_t fields_end) {
  const Bytes header = Peek(offset, kRecordHeaderBytes);
  const uint32_t stated = ChecksumInHeader(header);
  uint32_t crc = Checksum(header);
  uint64_t size = kRecordHeaderBytes, end = fields_end;
  for (int extras = 0; extras <= kMostExtras; ++extras) {
    while (size < end) {
      const Bytes part = Peek(offset + size, std::min(end - size, kWindowBytes));
      crc = Crc32c(part, crc);
      size += part.size();
    }
    if (crc == stated) return size;
    const Bytes next = Peek(offset + size, 6);
    if (extras == 0 && !next.empty() && Crc32c(next.substr(0, 1), crc) == stated) return size + 1;  // padded
    if (next.size() < 6 || Load<uint16_t>(next.data()) == 0) break;
    end = size + 6 + Load<uint32_t>(next.data() + 2);
    if (end > std::min<uint64_t>(file_.size() - offset, max_record_bytes_)) break;
    effort_left_ -= std::min(effort_left_, end - size);
  }
  return 0;
}

// Up to `count` bytes, valid until the next call.
Bytes Survey::Peek(uint64_t offset, size_t count) {
  count = std::min<uint64_t>(count, file_.size() - offset);
  if (offset < window_offset_ || offset + count > window_offset_ + window_.size()) {
    window_.resize(std::min(kWindowBytes, file_.size() - offset));
    file_.Read(window_offset_ = offset, window_.size(), window_.data());
    effort_left_ -= std::min<uint64_t>(effort_left_, window_.size());
  }
  return Bytes(window_).substr(offset - window_offset_, count);
}

}  // namespace tfpicpac
