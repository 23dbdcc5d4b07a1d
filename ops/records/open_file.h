// Opening a file that should be a regular one.
#pragma once

#include <fcntl.h>

#include <cerrno>
#include <string>

namespace tfpicpac {

// Works as open(2), but never waits for the other end of a pipe. It does wait for the holder of a lease, such
// as Samba or nfsd, which only a regular file can have.
inline int OpenFile(const std::string& path, int flags) {
  int descriptor = open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666);
  if (descriptor >= 0 || errno != EWOULDBLOCK) return descriptor;
  do {
    descriptor = open(path.c_str(), flags | O_CLOEXEC, 0666);
  } while (descriptor < 0 && errno == EINTR);
  return descriptor;
}

}  // namespace tfpicpac
