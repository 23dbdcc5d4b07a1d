// Reading parts of a record without its whole image. The checksum covers all of a record, so nothing is
// verified.
#pragma once

#include <cstdint>
#include <string>

#include "ops/records/record_file.h"

namespace tfpicpac {

// Throws kBadData for a part that lies outside the record or the file. `file` must outlive it.
class RecordParts {
 public:
  // A record that is `alone` has few neighbours that will be read, so they are not downloaded with it.
  RecordParts(const RecordFile& file, int64_t position, bool alone = false);

  // A field that the record lacks has size 0 and type 0.
  uint64_t field_size(int field) const { return starts_[field + 1] - starts_[field]; }
  uint8_t field_type(int field) const { return types_[field]; }

  // Returns `count` bytes of a field, from its byte `offset`.
  std::string Field(int field, uint64_t offset, uint64_t count) const;

  // Returns what Record::extras would hold.
  std::string Extras() const;

 private:
  std::string Read(uint64_t offset, uint64_t count) const;

  const RecordFile& file_;
  int64_t position_;
  bool alone_;
  std::string start_;  // the record's first bytes, which are all of a small one
  uint64_t starts_[kMaxFields + 1] = {kRecordHeaderBytes};
  uint8_t types_[kMaxFields] = {};
};

}  // namespace tfpicpac
