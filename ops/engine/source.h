// Where a sample's bytes come from. This is all that differs between databases, plain files and serving.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ops/common/spec.h"
#include "ops/sample/decode_cache.h"

namespace tfpicpac {

// A sample's place, for messages.
struct Origin {
  std::string path;
  int64_t record = -1;  // in that database; -1 for a plain file

  std::string Describe() const;
};

class Source {
 public:
  virtual ~Source() = default;

  virtual int64_t size() const = 0;
  // Fills in all but `info`. Errors do not name the origin.
  virtual Sample Read(int64_t position, Arena& arena) const = 0;
  // The same, but a large TIFF is in field 0 too, and not left on disk.
  Sample ReadWhole(int64_t position, Arena& arena) const;
  virtual Origin Locate(int64_t position) const = 0;
  // A hint that the position will be read soon.
  virtual void Prefetch(int64_t) const {}
  // The same for the bytes that its record links to. This may wait for the record.
  virtual void PrefetchLinked(int64_t) const {}
  // Ends a batch. Throws if a database that was read has been written over.
  virtual void Finish() const {}
};

// The strings of a tensor that someone else owns.
struct Strings {
  int64_t count = 0;
  std::function<Bytes(int64_t)> at;
};

// What a dataset's iterators share: its databases' indexes, and the memory of its images. Equal specs get the
// same object for as long as anyone holds it.
struct Storage {
  static std::shared_ptr<Storage> Open(const Spec& spec);

  // The databases one after another or, if there are none, the files at `paths`. Must not outlive either.
  // After a path may come a zero byte, a float32 label and a record's extras, so that the file is a record
  // too. A source `for_one_batch` serves one thread, and checks its files in Finish, not at each read.
  std::unique_ptr<Source> MakeSource(Strings paths, bool for_one_batch = false) const;

  // A database, or a table in memory that stands in a database's place. One of the two is set.
  struct Part {
    std::shared_ptr<const RecordFile> file;
    std::shared_ptr<const SampleTable> table;
  };

  std::vector<Part> parts;
  std::vector<int64_t> starts{0};  // of each part's records, then the end
  int64_t max_record_bytes = 0;
  std::unique_ptr<DecodeCache> decode_cache;
};

// The rows of one batch, which it names by their place in it.
std::unique_ptr<Source> BatchSource(SampleTable table);

// A table's images, from encoded ones.
SampleTable::Images EncodedImages(Strings images);

}  // namespace tfpicpac
