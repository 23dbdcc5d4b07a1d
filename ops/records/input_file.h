// A regular file that many threads read with pread. (A mapped file that shrinks would kill the process.)
#pragma once

#include <cstdint>
#include <string>

namespace tfpicpac {

class InputFile {
 public:
  // Refuses a directory, pipe or device without waiting on it. Errors here do not name the file.
  explicit InputFile(std::string path);
  ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  const std::string& path() const { return path_; }
  uint64_t size() const { return identity_.size; }  // when it was opened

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
  void Read(uint64_t offset, size_t count, void* to) const;

  // A hint that the range will be read soon. It neither waits for the bytes nor fails.
  void Prefetch(uint64_t offset, size_t count) const;

 private:
  struct Identity {
    uint64_t device = 0, inode = 0, size = 0, version = 0;
  };

  std::string path_;
  Identity identity_;
  // Open files share a budget of descriptors. Those past it hold none (-1), and open the path for each read.
  int descriptor_ = -1;
};

}  // namespace tfpicpac
