#include "ops/records/record_writer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <numeric>
#include <system_error>
#include <utility>

#include "ops/common/error.h"
#include "ops/common/fast_signature.h"
#include "ops/records/chain_index.h"
#include "ops/records/input_file.h"
#include "ops/records/large_image.h"
#include "ops/records/open_file.h"

namespace tfpicpac {

RecordWriter::RecordWriter(std::string path, const WriterOptions& options)
    : path_(std::move(path)), options_(options), owner_(getpid()) {
  if (options.extensions && options.index_label2) {
    Fail(ErrorKind::kBadArgument, "only a file without extensions can be indexed by label2");
  }
  descriptor_ = OpenFile(path_, O_RDWR | O_CREAT | (options.reopen ? 0 : O_EXCL));
  if (descriptor_ < 0) {
    const int cause = errno;
    Fail(cause == ENOENT ? ErrorKind::kNotFound : ErrorKind::kIo, "cannot create ", path_, ": ",
         std::generic_category().message(cause));
  }
  // Unlike flock, this kind of lock can be asked about without taking it. Some file systems have no locks.
  struct flock lock = {};
  lock.l_type = F_WRLCK;
  if (fcntl(descriptor_, F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES)) {
    close(descriptor_);
    Fail(ErrorKind::kIo, path_, " is open in another writer; close that one, or write to another file");
  }
}

RecordWriter::~RecordWriter() {
  try {
    if (getpid() == owner_) Close();
  } catch (const std::exception&) {
  }
  if (descriptor_ >= 0) close(descriptor_);
}

void RecordWriter::Append(const Record& given, std::optional<float> group) {
  RequireOpen();
  Record record = given;
  std::string extras;
  if (options_.extensions) AddPartChecksums(record.fields[0], extras, record);
  if (!options_.extensions && !record.extras.empty()) {
    Fail(ErrorKind::kBadArgument, "a file without extensions cannot hold extras");
  }
  uint64_t size = UnpaddedSize(record);
  // PicPac cannot read an empty last field unless a byte follows it.
  if (options_.extensions && record.extras.empty() && record.field_count > 0 &&
      record.fields[record.field_count - 1].empty()) {
    ++size;
  }
  if (!options_.compact) size = (size + kPageBytes - 1) / kPageBytes * kPageBytes;
  const uint64_t limit = std::clamp<int64_t>(options_.max_record_bytes, 0, UINT32_MAX);
  if (size > limit) {
    Fail(ErrorKind::kBadData, "the record would have ", size, " bytes, over the limit of ", limit,
         "; shrink or tile the image, or raise max_record_bytes (up to 4 GiB)");
  }
  if (segment_.count == kSegmentRecords) EndSegment(End());
  if (!in_segment_) BeginSegment();
  pending_.resize(pending_.size() + size);
  EncodeRecord(record, options_.extensions, pending_.data() + pending_.size() - size, size);
  segment_.sizes[segment_.count] = size;
  segment_.groups[segment_.count++] = group.value_or(options_.index_label2 ? record.label2 : record.label);
  other_groups_ |= group && Load<uint32_t>(&*group) != Load<uint32_t>(&record.label);
  NoteVersion(record);
  WritePending();  // what has reached the file can be saved if the process dies
}

void RecordWriter::AppendBlock(uint16_t kind, Bytes block) {
  RequireOpen();
  if (!options_.extensions) Fail(ErrorKind::kBadArgument, "a file without extensions cannot hold metadata");
  if (block.size() > UINT32_MAX) Fail(ErrorKind::kBadArgument, "a metadata block must be under 4 GiB");
  const uint64_t start = End();
  do {
    SegmentHeader header;
    header.link = End() + kSegmentBytes;
    header.block_kind = kind;
    header.block_size = block.size();
    block.remove_prefix(block.copy(header.body(), kSegmentBodyBytes));
    header.Seal(SegmentHeader::kMetadata);
    pending_.append(header.bytes(), kSegmentBytes);
  } while (!block.empty());
  // The block is written before the records become visible, since it may name their classes.
  WritePending();
  EndSegment(start);
}

void RecordWriter::AppendChainIndex() {
  RequireOpen();
  if (!options_.extensions) return;
  EndSegment(End());
  const std::string index = MakeChainIndex(descriptor_, End());
  if (!index.empty() && index.size() <= UINT32_MAX) AppendBlock(kChainIndexKind, index);
}

void RecordWriter::ContinueAt(uint64_t end) {
  RequireOpen();
  if (ftruncate(descriptor_, end) != 0) Abandon("shortening " + path_, errno);
  written_ = end;
}

void RecordWriter::FinishSegment(uint64_t offset, const std::vector<uint32_t>& sizes,
                                 const std::vector<float>& labels) {
  RequireOpen();
  if (in_segment_ || sizes.size() > kSegmentRecords || labels.size() != sizes.size()) {
    Fail(ErrorKind::kBadArgument, "a segment has up to ", kSegmentRecords, " records, with a label each");
  }
  std::copy(sizes.begin(), sizes.end(), segment_.sizes);
  std::copy(labels.begin(), labels.end(), segment_.groups);
  const InputFile file(path_);
  std::string stored;
  for (uint64_t i = 0, at = offset + kSegmentBytes; i < sizes.size(); at += sizes[i++]) {
    stored.resize(std::max<size_t>(sizes[i], kRecordHeaderBytes));
    file.Read(at, stored.size(), stored.data());
    NoteVersion(ParseRecord(stored, true, at));
  }
  segment_.count = sizes.size();
  segment_offset_ = offset;
  in_segment_ = true;
  EndSegment(std::accumulate(sizes.begin(), sizes.end(), offset + kSegmentBytes));
}

void RecordWriter::Sync() {
  RequireOpen();
  EndSegment(End());
  if (fsync(descriptor_) != 0) Abandon("flushing " + path_, errno);
  RequireLinked();
}

void RecordWriter::Close() {
  if (descriptor_ < 0) return;
  if (End() == 0 && !options_.reopen) BeginSegment();
  EndSegment(End());
  RequireLinked();
  if (Release() != 0) {
    Fail(ErrorKind::kIo, "closing ", path_, " failed: ", std::generic_category().message(errno));
  }
}

int RecordWriter::Release() {
  // A forked child would otherwise keep the lock.
  struct flock lock = {};
  lock.l_type = F_UNLCK;
  fcntl(descriptor_, F_OFD_SETLK, &lock);
  return close(std::exchange(descriptor_, -1));
}

void RecordWriter::Abandon(const std::string& action, int cause) {
  Release();
  Fail(ErrorKind::kIo, action, " failed: ", std::generic_category().message(cause));
}

void RecordWriter::RequireOpen() const {
  if (descriptor_ < 0) Fail(ErrorKind::kBadArgument, "the writer of ", path_, " is closed");
  if (getpid() != owner_) {
    Fail(ErrorKind::kBadArgument, "the writer of ", path_,
         " belongs to the process that opened it; send it the records, or write a file for each process");
  }
}

void RecordWriter::RequireLinked() {
  struct stat own, named;
  if (fstat(descriptor_, &own) != 0 || own.st_nlink > 0) return;
  // Some file systems count no links at all.
  if (stat(path_.c_str(), &named) == 0 && named.st_ino == own.st_ino) return;
  Release();
  Fail(ErrorKind::kNotFound, path_, " was deleted or replaced while it was being written; write it again");
}

void RecordWriter::NoteVersion(const Record& record) {
  has_links_ |= record.Find(Extra::kLinks).has_value();
  is_later_ |= record.Find(Extra::kNamedImages).has_value() ||
               std::any_of(record.fields, record.fields + record.field_count, IsFastImage);
}

void RecordWriter::BeginSegment() {
  if (options_.extensions) segment_.Seal(SegmentHeader::kExtendedRecords);
  segment_offset_ = End();
  pending_.append(segment_.bytes(), kSegmentBytes);
  in_segment_ = true;
}

void RecordWriter::EndSegment(uint64_t link) {
  if (!in_segment_) return;
  WritePending();  // the records go first, so that a complete header never lists what is not there
  segment_.link = link;
  const uint16_t groups = std::exchange(other_groups_, false) ? SegmentHeader::kOtherGroups : 0;
  const bool has_links = std::exchange(has_links_, false), is_later = std::exchange(is_later_, false);
  if (options_.extensions) segment_.Seal(SegmentHeader::kExtendedRecords | groups, has_links, is_later);
  // A kill can cut a long write, so the few bytes that make the header count go last.
  WriteAt(segment_offset_ + kSegmentHeadBytes, Bytes(segment_.body(), kSegmentBodyBytes));
  WriteAt(segment_offset_, Bytes(segment_.bytes(), kSegmentHeadBytes));
  segment_ = SegmentHeader();
  in_segment_ = false;
}

void RecordWriter::WritePending() {
  WriteAt(written_, pending_);
  written_ += pending_.size();
  pending_.clear();
}

void RecordWriter::WriteAt(uint64_t offset, Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) {
      const int cause = count < 0 ? errno : ENOSPC;
      Abandon(Concat("writing ", path_, " at offset ", offset), cause);
    }
    bytes.remove_prefix(count);
    offset += count;
  }
}

uint64_t UnfinishedBytes(const std::string& path, uint64_t end) {
  const InputFile file(path);
  if (file.size() >= end + kSegmentBytes) {
    SegmentHeader header;
    file.Read(end, kSegmentBytes, &header);
    header.Verify(end);
    if (!header.extended() || header.count != 0) {
      Fail(ErrorKind::kBadData, path, " is cut short or unclosed from offset ", end,
           ", and appending would lose records; use tfpicpac repair first");
    }
  }
  return file.size() - end;
}

}  // namespace tfpicpac
