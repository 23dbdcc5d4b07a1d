// Goes through a database that may be damaged anywhere, and finds each intact record and each fault.
//
// It follows the chain of segments where that is sound. Elsewhere it tries every offset for a sound header or
// a record. An extended record proves itself by its checksum. One of PicPac's has none, and is taken if its
// header looks right and it either follows another or starts with an image.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ops/common/arena.h"
#include "ops/records/input_file.h"
#include "ops/records/record.h"
#include "ops/records/segment.h"

namespace tfpicpac {

// An intact record, or a fault.
struct Finding {
  // Of the record; -1 if it is not one, or if a lost header hides how many came before.
  int64_t position = -1;
  uint64_t offset = 0, size = 0;
  bool extended = false;
  std::string fault;
};

class Survey {
 public:
  using Prober = void (*)(Bytes);  // throws kBadData unless the bytes start as an image does

  // A `start` other than 0 is where one of our own segments begins. Positions are then not known.
  Survey(const std::string& path, int64_t max_record_bytes, Prober probe, uint64_t start = 0);

  // The next findings in the file's order, and none at its end.
  std::vector<Finding> Next();

  // With its linked fields.
  Record Read(const Finding& finding, int64_t max_bytes, Arena& arena) const;

  // Starts downloading those, if they are in a bucket.
  void PrefetchLinked(const Finding& finding) const;

  const InputFile& file() const { return file_; }

  // The last whole metadata block of this kind so far, or "".
  Bytes LastBlock(uint16_t kind) const;

  // So far: whether anything had our extensions, and whether PicPac had grouped records by label2.
  bool checksummed() const { return checksummed_; }
  bool by_label2() const { return by_label2_; }

 private:
  Record ReadStored(const Finding& finding, int64_t max_bytes, Arena& arena) const;
  std::string ReadHeader(uint64_t offset, SegmentHeader& header) const;
  void TakeMetadata(SegmentHeader& header);
  void TakeRecords(const SegmentHeader& header);
  void Search();
  Finding RecordAt(uint64_t offset, bool expected);
  uint64_t SizeByChecksum(uint64_t offset, uint64_t fields_end);
  Bytes Peek(uint64_t offset, size_t count);

  InputFile file_;
  int64_t max_record_bytes_;
  Prober probe_;
  uint64_t offset_ = 0;
  int64_t position_ = 0;      // of the next record, or -1
  bool searching_ = false;    // off the chain
  uint64_t expected_ = 0;     // where the next record would start if nothing were damaged
  bool checksummed_ = false;  // extended segments never come before PicPac's
  uint64_t effort_left_;      // bytes that may yet be read for candidates, so that no file takes for ever
  bool by_label2_ = false;
  std::vector<Finding> findings_;
  std::map<uint16_t, std::string> blocks_;
  std::string block_;  // the pieces so far
  uint64_t block_left_ = 0;
  std::string window_;
  uint64_t window_offset_ = 0;
  Arena arena_;
};

}  // namespace tfpicpac
