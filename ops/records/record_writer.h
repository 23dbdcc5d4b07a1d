// Writing a database. Only the header of the open segment is ever written twice.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "ops/records/record.h"
#include "ops/records/segment.h"

namespace tfpicpac {

struct WriterOptions {
  bool extensions = true;     // without them, the file equals PicPac's byte for byte
  bool index_label2 = false;  // group records by label2; only without extensions
  bool compact = true;        // otherwise records are padded to multiples of 4096 bytes
  int64_t max_record_bytes = kDefaultMaxRecordBytes;
  bool reopen = false;  // takes an existing file as it is; ContinueAt must follow
};

// For one thread at a time. A refused record leaves the writer usable; a failed write (kIo) closes it. While
// it is open it holds a lock on the file, which refuses a second writer.
class RecordWriter {
 public:
  RecordWriter(std::string path, const WriterOptions& options);
  ~RecordWriter();  // closes, but cannot report a failure
  RecordWriter(const RecordWriter&) = delete;
  RecordWriter& operator=(const RecordWriter&) = delete;

  // `group` is for copying a record: what its segment header lists, whatever the options say.
  void Append(const Record& record, std::optional<float> group = std::nullopt);

  // Ends the open segment, and adds a metadata block after it.
  void AppendBlock(uint16_t kind, Bytes block);

  // Adds the index of the chain, if that is long. It is of use only as the last thing in the file.
  void AppendChainIndex();

  // Drops what lies past `end`, which must be where a segment ends.
  void ContinueAt(uint64_t end);

  // Completes the header at `offset`, which a stopped writer left unfinished before these records.
  void FinishSegment(uint64_t offset, const std::vector<uint32_t>& sizes, const std::vector<float>& labels);

  // Ends the open segment, and waits until all is on the disk.
  void Sync();

  void Close();

  // The file's size, once all is written.
  uint64_t End() const { return written_ + pending_.size(); }

 private:
  [[noreturn]] void Abandon(const std::string& action, int cause);
  int Release();
  void RequireOpen() const;
  void RequireLinked();
  void NoteVersion(const Record& record);
  void BeginSegment();
  void EndSegment(uint64_t link);
  void WritePending();
  void WriteAt(uint64_t offset, Bytes bytes);

  const std::string path_;
  const WriterOptions options_;
  const pid_t owner_;  // a forked child must not finish its parent's file
  int descriptor_ = -1;
  uint64_t written_ = 0;
  std::string pending_;  // the bytes that follow the first `written_`
  bool in_segment_ = false;
  bool other_groups_ = false, has_links_ = false, is_later_ = false;  // in the open segment
  uint64_t segment_offset_ = 0;
  SegmentHeader segment_;
};

// How many bytes follow `end`, where the file's complete segments end. Throws unless they are what a stopped
// writer of ours leaves.
uint64_t UnfinishedBytes(const std::string& path, uint64_t end);

}  // namespace tfpicpac
