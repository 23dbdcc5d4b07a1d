// A database in a bucket, and the files that it links to, read through a cache on the local disk.
//
// Each file in the cache holds one range of a remote file, and is named after the URL, the version and the
// range. It appears whole or not at all, and any process may evict it at any time.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "ops/common/bytes.h"
#include "ops/records/downloads.h"

namespace tfpicpac {

bool IsUrl(Bytes path);

// How much is downloaded around the bytes that are read.
enum class Granularity {
  kMetadata,    // next to nothing
  kSmallBlock,  // for the records of a linked database, which are small
  kBlock,
};

class RemoteFile : public std::enable_shared_from_this<RemoteFile> {
 public:
  // With `fresh_links`, it does not trust what others have cached of the linked files.
  RemoteFile(const std::string& url, bool fresh_links);

  uint64_t size() const { return connection_.size; }

  // In these, `name` is a linked file's path from the database's folder, or "" for the database.

  // Returns how many bytes it read, which is less than `count` only at the end of a linked file.
  size_t Read(Bytes name, uint64_t offset, size_t count, void* to, Granularity granularity) const;
  void Prefetch(Bytes name, uint64_t offset, size_t count, Granularity granularity) const;
  // Removes the range from the cache, so that it is downloaded again.
  void Evict(Bytes name, uint64_t offset, size_t count, Granularity granularity) const;

 private:
  template <typename Visit>
  void ForEachDownload(Bytes name, uint64_t offset, size_t count, Granularity granularity, Visit visit) const;

  std::string url_;
  Connection connection_;
  uint64_t links_key_;
};

}  // namespace tfpicpac
