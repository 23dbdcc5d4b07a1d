// Reading a database: PicPac's format with the extensions that docs/format.md draws.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ops/common/arena.h"
#include "ops/common/bytes.h"

namespace tfpicpac {

constexpr int kMaxFields = 6;
constexpr int64_t kDefaultMaxRecordBytes = int64_t{512} << 20;

// Tags of the extras that follow a record's last field. The numbers are stored in files.
enum class Extra : uint16_t { kFilename = 1, kOriginalSize = 2, kColumns = 3, kSeekIndex = 4 };

// One record, as views of the memory that it was read into.
struct Record {
  uint32_t id = 0;
  float label = 0;
  int16_t label2 = 0;
  int field_count = 0;
  Bytes fields[kMaxFields];
  uint8_t field_types[kMaxFields] = {};
  Bytes extras;

  std::optional<Bytes> Find(Extra tag) const;

  // The value of the file's `index`-th column: UTF-8 for a string, else little-endian numbers in C order.
  Bytes Column(int index) const;
};

// An index of a file's records. It never changes, and any number of threads may read through it.
class RecordFile {
 public:
  // Shares the index with whoever else has this file open, unless the file has changed since.
  static std::shared_ptr<const RecordFile> Open(const std::string& path);

  const std::string& path() const;
  int64_t size() const;

  // Reads and verifies a record. Errors do not name the file or the position: the caller does.
  Record Read(int64_t position, int64_t max_bytes, Arena& arena) const;

  // Tells the first `count` records from those of another file, wherever the file is copied to.
  uint64_t Fingerprint(int64_t count) const;
};

}  // namespace tfpicpac
