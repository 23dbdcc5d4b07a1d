// A regular file that many threads read with pread. (A mapped file that shrinks would kill the process.)
// Or, given a URL, one version of a file in a bucket.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "ops/records/remote_file.h"

namespace tfpicpac {

class InputFile {
 public:
  // Refuses a directory, pipe or device without waiting on it. Errors here do not name the file.
  // `fresh_links` is RemoteFile's.
  explicit InputFile(std::string path, bool fresh_links = false);
  ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  const std::string& path() const { return path_; }
  uint64_t size() const { return identity_.size; }  // when it was opened
  // Where the path led when it was opened, if it is a symbolic link. Otherwise it is empty.
  const std::string& real_path() const { return real_path_; }
  // Null for a local file.
  const RemoteFile* remote() const { return remote_.get(); }

  // Whether the path still leads to this file, whatever has been written to it.
  bool IsAtPath() const;

  // A number that changes whenever the file is written to, but also when it is merely touched. Throws kIo.
  uint64_t Version() const;
  uint64_t opened_version() const { return identity_.version; }

  // Whether the path still leads to this file, as it was when opened.
  bool IsCurrent() const { return IsAtPath() && Version() == opened_version(); }

  // Whether a RecordWriter has it open, in any process.
  bool HasWriter() const;

  // The range must lie within size(). Throws kIo.
  void Read(uint64_t offset, size_t count, void* to, Granularity granularity = Granularity::kMetadata) const;

  // A hint that the range will be read soon. It neither waits for the bytes nor fails.
  void Prefetch(uint64_t offset, size_t count, Granularity granularity = Granularity::kMetadata) const;

 private:
  struct Identity {
    uint64_t device = 0, inode = 0, size = 0, version = 0;
  };

  std::string path_, real_path_;
  Identity identity_;
  // Open files share a budget of descriptors. Those past it hold none (-1), and open the path for each read.
  int descriptor_ = -1;
  std::shared_ptr<const RemoteFile> remote_;
};

}  // namespace tfpicpac
