// Reading a database: PicPac's format with the extensions that docs/internals/file-format.md draws.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ops/common/arena.h"
#include "ops/common/bytes.h"
#include "ops/records/input_file.h"
#include "ops/records/record.h"

namespace tfpicpac {

// Metadata that fills a run of empty segments. tfpicpac/_records/metadata.py gives the kinds their meaning.
struct Block {
  uint16_t kind = 0;
  uint32_t size = 0;
  uint64_t offset = 0;         // of its first segment
  int64_t records_before = 0;  // in the file
};

// An index of a file's records, at 16 bytes each. It never changes, and any number of threads may read
// through it. The file may be touched or appended to meanwhile; once it is written over, reading throws kIo.
class RecordFile {
 public:
  // Shares the index with whoever else has this file open, unless the file has changed since. Errors name the
  // file. A bucket is asked about that only if `ask_bucket`, since it takes a request.
  static std::shared_ptr<const RecordFile> Open(const std::string& path, bool ask_bucket = false);

  const std::string& path() const { return file_.path(); }
  const InputFile& file() const { return file_; }
  int64_t size() const { return offsets_.size(); }

  // A file that is cut short or unfinished opens with the records that its complete headers list, of which
  // the last may be unreadable. This says what happened, and is empty if the chain is whole.
  const std::string& damage() const { return damage_; }

  // Whether a writer was at work when it was opened. It then holds the segments that were complete, and has
  // no damage.
  bool growing() const { return growing_; }

  // Whether the path still leads to this file, with the indexed records in place. More may follow them by
  // now.
  bool IsStillThere() const;

  // Where its last complete segment or block ends. Only a damaged file has records past that.
  uint64_t end() const { return end_; }

  // Reads and verifies a record, with its linked fields. Errors do not name the database or the position: the
  // caller does.
  Record Read(int64_t position, int64_t max_bytes, Arena& arena) const;
  // The same in two halves. The second costs a system call, and vouches for all that was read before it.
  Record ReadOnTrust(int64_t position, int64_t max_bytes, Arena& arena) const;
  void RequireNotWrittenOver() const;
  // As ReadOnTrust, but it leaves linked fields empty.
  Record ReadStored(int64_t position, int64_t max_bytes, Arena& arena) const;

  // For RecordParts. The record must exist. ReadPart verifies nothing, but throws kBadData if the range lies
  // outside the record, or the record outside the file.
  uint64_t stored_size(int64_t position) const { return sizes_[position]; }
  bool extended(int64_t position) const { return extended_[position]; }
  std::string ReadPart(int64_t position, uint64_t offset, uint64_t count, bool alone) const;

  // A hint that the record, which must exist, will be read soon.
  void Prefetch(int64_t position) const;
  // The same for its linked fields. This waits for the record itself, so it is best called some time later.
  void PrefetchLinked(int64_t position) const;

  bool has_links() const { return has_links_; }

  // Tells the first `count` records from those of another file, wherever the file is copied to. It covers
  // every size and group, and a sample of the records' contents.
  uint64_t Fingerprint(int64_t count) const;

  const std::vector<uint64_t>& offsets() const { return offsets_; }
  const std::vector<float>& groups() const { return groups_; }

  // Each record's label. Reads every header only if a sample shows that the groups are label2.
  std::vector<float> Labels() const;

  const std::vector<Block>& blocks() const { return blocks_; }

  // Reads and verifies `count` bytes of a block, from its byte `start`.
  std::string ReadBlock(const Block& block, uint64_t start, uint64_t count) const;

 private:
  explicit RecordFile(const std::string& path);
  // Returns the offsets of the complete segments that it passed.
  std::vector<uint64_t> IndexChain();
  void ChooseLandmarks(const std::vector<uint64_t>& segments);
  uint32_t ChecksumOfLandmarks() const;
  bool IsInFile(int64_t position) const { return offsets_[position] + sizes_[position] <= file_.size(); }
  float ReadLabel(int64_t position) const;
  Granularity record_granularity() const {
    return has_links_ ? Granularity::kSmallBlock : Granularity::kBlock;
  }

  InputFile file_;
  std::vector<uint64_t> offsets_;
  std::vector<uint32_t> sizes_;
  std::vector<float> groups_;
  std::vector<bool> extended_;
  bool other_groups_ = false;  // some extended segment says that its groups are not labels
  bool has_links_ = false;
  std::vector<Block> blocks_;  // all but the chain's index
  std::string damage_;
  uint64_t end_ = 0;
  bool growing_ = false;

  // The offsets of a sample of headers, which tell a file that was written over from one that was appended
  // to.
  std::vector<uint64_t> landmarks_;
  uint32_t landmarks_checksum_ = 0;
  mutable std::atomic<uint64_t> verified_version_;  // the file's, when the landmarks were last seen in place

  mutable int64_t fingerprinted_count_ = -1;  // guarded by ForkSafeMutex<RecordFile>
  mutable uint64_t fingerprint_ = 0;          // likewise
};

}  // namespace tfpicpac
