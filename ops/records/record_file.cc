#include "ops/records/record_file.h"

#include <algorithm>
#include <unordered_map>

#include "ops/common/crc32c.h"
#include "ops/common/error.h"
#include "ops/records/chain_index.h"
#include "ops/records/fork_safe_mutex.h"
#include "ops/records/links.h"
#include "ops/records/segment.h"

namespace tfpicpac {
namespace {

constexpr int kSampled = 16;  // segments and records, as landmarks

class OpenFiles {
 public:
  std::shared_ptr<const RecordFile> Find(const std::string& path) {
    const std::lock_guard lock(ForkSafeMutex<OpenFiles>());
    const auto found = files_.find(path);
    return found == files_.end() ? nullptr : found->second.lock();
  }

  void Add(const std::shared_ptr<const RecordFile>& file) {
    const std::lock_guard lock(ForkSafeMutex<OpenFiles>());
    files_[file->path()] = file;
    if (files_.size() < sweep_at_) return;
    for (auto it = files_.begin(); it != files_.end();) it = it->second.expired() ? files_.erase(it) : ++it;
    sweep_at_ = 2 * files_.size() + 64;
  }

 private:
  std::unordered_map<std::string, std::weak_ptr<const RecordFile>> files_;
  size_t sweep_at_ = 64;
};

OpenFiles& open_files = *new OpenFiles;  // never destroyed: threads may outlive main

// Up to `wanted` positions below `count`, evenly spread, with the first and the last.
std::vector<int64_t> Spread(int64_t count, int64_t wanted) {
  std::vector<int64_t> positions(std::min(count, wanted));
  for (size_t i = 1; i < positions.size(); ++i) positions[i] = i * (count - 1) / (positions.size() - 1);
  return positions;
}

template <typename T>
Bytes BytesOf(const std::vector<T>& values, int64_t count) {
  return Bytes(reinterpret_cast<const char*>(values.data()), count * sizeof(T));
}

bool CouldBeLabel2(float group) {
  return group >= INT16_MIN && group <= INT16_MAX && group == int16_t(group);
}

}  // namespace

std::shared_ptr<const RecordFile> RecordFile::Open(const std::string& path, bool ask_bucket) {
  std::shared_ptr<const RecordFile> file = ask_bucket && IsUrl(path) ? nullptr : open_files.Find(path);
  if (file && !file->growing_ && file->file_.IsCurrent()) return file;
  try {
    file.reset(new RecordFile(path));
  } catch (const Error& error) {
    Fail(error.kind(), path, ": ", error.what());
  }
  open_files.Add(file);
  return file;
}

RecordFile::RecordFile(const std::string& path) : file_(path), verified_version_(file_.opened_version()) {
  // In this order, a writer that closes between the two questions is not missed.
  growing_ = file_.HasWriter() || !file_.IsCurrent();
  if (file_.size() == 0) return;
  uint32_t magic = 0;
  file_.Read(0, std::min<uint64_t>(sizeof magic, file_.size()), &magic);
  if (magic != SegmentHeader::kMagic) {
    Fail(ErrorKind::kBadData, "this is not a database (offset 0 lacks the magic number); ",
         "make one with tfpicpac import");
  }
  if (file_.size() < kSegmentBytes && !growing_) {
    Fail(ErrorKind::kBadData, "the file is cut short at offset ", file_.size(),
         ", before any record; copy it again");
  }
  const std::vector<uint64_t> segments = IndexChain();
  if (!file_.remote()) ChooseLandmarks(segments);
  if (growing_) damage_.clear();
  offsets_.shrink_to_fit();
  sizes_.shrink_to_fit();
  groups_.shrink_to_fit();
}

std::vector<uint64_t> RecordFile::IndexChain() {
  std::vector<uint64_t> segments;
  SegmentHeader header;
  // A local file's own headers are as quick to read, and show any damage to them.
  ChainIndex index = file_.remote() ? ChainIndex(file_) : ChainIndex();
  uint64_t offset = 0;
  while (offset + kSegmentBytes <= file_.size()) {
    const bool is_copy = index.Next(header);
    if (!is_copy) file_.Read(offset, kSegmentBytes, &header);
    // A header that has been completed since the file's size was taken may list what lies beyond that size.
    if (growing_ && (header.link == 0 ||
                     (header.count && header.link + kSegmentBytes > file_.size() && !file_.IsCurrent())))
      return segments;
    if (!is_copy || !header.holds_metadata()) header.Verify(offset);
    if (header.link == 0) {
      damage_ = Concat("its writer has not finished the segment at offset ", offset);
      if (header.extended()) return segments;
      for (const Salvaged& record : SalvageRecords(file_, offset + kSegmentBytes)) {
        offsets_.push_back(record.offset);
        sizes_.push_back(record.size);
        groups_.push_back(record.label);
        extended_.push_back(false);
      }
      if (size() > 0) return segments;
      Fail(ErrorKind::kBadData, "the segment at offset ", offset,
           " was never finished; close the writer before reading, or write the file again");
    }
    if (header.holds_metadata()) {
      const Block block{header.block_kind, header.block_size, offset, size()};
      offset += SegmentsOfBlock(block.size) * kSegmentBytes;
      if (offset > file_.size()) break;
      if (block.kind != kChainIndexKind) blocks_.push_back(block);
      segments.push_back(block.offset);
      end_ = offset;
      continue;
    }
    segments.push_back(offset);
    offset += kSegmentBytes;
    for (int i = 0; i < header.count; offset += header.sizes[i++]) offsets_.push_back(offset);
    sizes_.insert(sizes_.end(), header.sizes, header.sizes + header.count);
    groups_.insert(groups_.end(), header.groups, header.groups + header.count);
    other_groups_ |= header.extended() && (header.flags & SegmentHeader::kOtherGroups);
    has_links_ |= header.has_links();
    extended_.resize(size(), header.extended() && (header.flags & SegmentHeader::kExtendedRecords));
    if (offset <= file_.size()) end_ = offset;
  }
  if (offset != file_.size()) damage_ = Concat("the file is cut short at offset ", file_.size());
  return segments;
}

// Headers hold the checksums of what they describe. The last block counts whole, as it has the class names.
void RecordFile::ChooseLandmarks(const std::vector<uint64_t>& segments) {
  for (const int64_t index : Spread(segments.size(), kSampled)) landmarks_.push_back(segments[index]);
  for (const int64_t position : Spread(size(), kSampled)) {
    if (IsInFile(position)) landmarks_.push_back(offsets_[position]);
  }
  if (!blocks_.empty()) {
    for (uint64_t piece = 0; piece < SegmentsOfBlock(blocks_.back().size); ++piece) {
      landmarks_.push_back(blocks_.back().offset + piece * kSegmentBytes);
    }
  }
  landmarks_checksum_ = ChecksumOfLandmarks();
}

uint32_t RecordFile::ChecksumOfLandmarks() const {
  uint32_t checksum = 0;
  for (const uint64_t offset : landmarks_) {
    char start[kRecordHeaderBytes];
    file_.Read(offset, sizeof start, start);
    checksum = Crc32c(Bytes(start, sizeof start), checksum);
  }
  return checksum;
}

void RecordFile::RequireNotWrittenOver() const {
  const uint64_t version = file_.Version();
  if (version == verified_version_) return;
  if (ChecksumOfLandmarks() != landmarks_checksum_) {
    Fail(ErrorKind::kIo, "the file was written over while in use; open it again");
  }
  verified_version_ = version;
}

bool RecordFile::IsStillThere() const {
  if (file_.remote()) return open_files.Find(path()).get() == this;
  try {
    RequireNotWrittenOver();
  } catch (const Error&) {
    return false;
  }
  return file_.IsAtPath();
}

Record RecordFile::Read(int64_t position, int64_t max_bytes, Arena& arena) const {
  Record record = ReadOnTrust(position, max_bytes, arena);
  RequireNotWrittenOver();
  return record;
}

Record RecordFile::ReadOnTrust(int64_t position, int64_t max_bytes, Arena& arena) const {
  Record record = ReadStored(position, max_bytes, arena);
  // The repair of an older release copies linked records under headers that do not say so.
  if (has_links_ || record.fields[0].empty()) FollowLinks(file_, max_bytes, arena, record);
  return record;
}

Record RecordFile::ReadStored(int64_t position, int64_t max_bytes, Arena& arena) const {
  if (position < 0 || position >= size()) {
    Fail(ErrorKind::kBadArgument, "there is no such record: the file has ", size());
  }
  const uint64_t offset = offsets_[position];
  const int64_t stored_size = sizes_[position];
  if (!IsInFile(position)) {
    Fail(ErrorKind::kBadData, "the record at offset ", offset, " is incomplete: the file is cut short at ",
         file_.size(), " bytes; copy it again");
  }
  if (stored_size > max_bytes) {
    Fail(ErrorKind::kBadData, "the record at offset ", offset, " has ", stored_size,
         " bytes, over the limit of ", max_bytes, "; raise max_record_bytes");
  }
  char* stored = arena.Allocate<char>(stored_size);
  file_.Read(offset, stored_size, stored, record_granularity());
  try {
    return ParseRecord(Bytes(stored, stored_size), extended_[position], offset);
  } catch (const Error&) {
    RequireNotWrittenOver();  // which must not pass for a bad record
    if (!file_.remote()) throw;
  }
  // Nor must damage to the cache.
  file_.remote()->Evict("", offset, stored_size, record_granularity());
  file_.Read(offset, stored_size, stored, record_granularity());
  return ParseRecord(Bytes(stored, stored_size), extended_[position], offset);
}

void RecordFile::Prefetch(int64_t position) const {
  if (IsInFile(position)) file_.Prefetch(offsets_[position], sizes_[position], record_granularity());
}

void RecordFile::PrefetchLinked(int64_t position) const {
  if (!has_links_) return;
  thread_local Arena arena;
  arena.Reset();
  try {
    PrefetchLinks(file_, ReadStored(position, kDefaultMaxRecordBytes, arena));
  } catch (const Error& error) {
    // Reading will report a bad record. A bucket that has failed is not tried again for each of a batch.
    if (error.kind() != ErrorKind::kBadData && file_.remote()) Fail(error.kind(), path(), ": ", error.what());
  }
}

std::string RecordFile::ReadPart(int64_t position, uint64_t offset, uint64_t count, bool alone) const {
  if (!IsInFile(position) || offset + count > sizes_[position]) {
    Fail(ErrorKind::kBadData, "the record at offset ", offsets_[position], " is damaged or cut short");
  }
  std::string part(count, '\0');
  file_.Read(offsets_[position] + offset, count, part.data(),
             alone ? Granularity::kMetadata : record_granularity());
  return part;
}

uint64_t RecordFile::Fingerprint(int64_t count) const {
  if (count < 0 || count > size()) {
    Fail(ErrorKind::kBadArgument, path(), " has ", size(), " records where ", count,
         " were expected; open it again");
  }
  {
    const std::lock_guard lock(ForkSafeMutex<RecordFile>());
    if (count == fingerprinted_count_) return fingerprint_;
  }
  std::vector<int64_t> sample = Spread(count, 16);
  while (!sample.empty() && !IsInFile(sample.back())) sample.pop_back();
  if (file_.remote()) {
    for (const int64_t position : sample) file_.Prefetch(offsets_[position], kRecordHeaderBytes);
  }
  uint32_t contents = 0;
  for (const int64_t position : sample) {
    // The header of an extended record has a checksum of the rest.
    char start[4096];
    const size_t taken =
        extended_[position] ? kRecordHeaderBytes : std::min<size_t>(sizes_[position], sizeof start);
    file_.Read(offsets_[position], taken, start);
    contents = Crc32c(Bytes(start, taken), contents);
  }
  const uint64_t index = Crc32c(BytesOf(groups_, count), Crc32c(BytesOf(sizes_, count)));
  const std::lock_guard lock(ForkSafeMutex<RecordFile>());
  fingerprinted_count_ = count;
  return fingerprint_ = index << 32 | contents;
}

float RecordFile::ReadLabel(int64_t position) const {
  if (!IsInFile(position)) return groups_[position];
  char header[kRecordHeaderBytes];
  file_.Read(offsets_[position], sizeof header, header, record_granularity());
  return LabelInHeader(Bytes(header, sizeof header));
}

std::vector<float> RecordFile::Labels() const {
  std::vector<float> labels = groups_;
  // Extended records are grouped by their labels, unless their segment says otherwise.
  const auto differs = [&](int64_t i) { return !extended_[i] && ReadLabel(i) != groups_[i]; };
  const std::vector<int64_t> sample = Spread(size(), 1024);
  if (other_groups_ || (std::all_of(groups_.begin(), groups_.end(), CouldBeLabel2) &&
                        std::any_of(sample.begin(), sample.end(), differs))) {
    for (int64_t i = 0; i < size(); ++i) labels[i] = ReadLabel(i);
  }
  RequireNotWrittenOver();
  return labels;
}

std::string RecordFile::ReadBlock(const Block& block, uint64_t start, uint64_t count) const {
  const std::string bytes = ReadBlockBytes(file_, block.offset, block.size, start, count);
  RequireNotWrittenOver();
  return bytes;
}

}  // namespace tfpicpac
