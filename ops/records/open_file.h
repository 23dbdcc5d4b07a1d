// Opening and reading a file that should be a regular one. Errors here do not name the file.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace tfpicpac {

// Works as open(2), but never waits for the other end of a pipe. It does wait for the holder of a lease, such
// as Samba or nfsd, which only a regular file can have.
int OpenFile(const std::string& path, int flags);

// A file that is open for reading while this lives.
class Descriptor {
 public:
  // Throws kNotFound or kIo.
  explicit Descriptor(const std::string& path);
  ~Descriptor();
  Descriptor(Descriptor&& other) : number_(other.Release()) {}

  // Returns none where the constructor would throw kNotFound.
  static std::optional<Descriptor> OpenIfPresent(const std::string& path);

  int number() const { return number_; }
  struct stat Status() const;
  // Returns the number, which the caller must then close.
  int Release() { return std::exchange(number_, -1); }

 private:
  explicit Descriptor(int number) : number_(number) {}

  int number_;
};

// Returns how many bytes it read, which is less than `count` only at the end of the file. Throws kIo.
size_t ReadUpTo(int descriptor, uint64_t offset, size_t count, void* to);

// Starts reading part of a file into the page cache, without waiting for it.
void PrefetchRange(int descriptor, uint64_t offset, uint64_t count);

}  // namespace tfpicpac
