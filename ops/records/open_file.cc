#include "ops/records/open_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "ops/common/error.h"

namespace tfpicpac {

int OpenFile(const std::string& path, int flags) {
  int descriptor = open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666);
  if (descriptor >= 0 || errno != EWOULDBLOCK) return descriptor;
  do {
    descriptor = open(path.c_str(), flags | O_CLOEXEC, 0666);
  } while (descriptor < 0 && errno == EINTR);
  return descriptor;
}

std::optional<Descriptor> Descriptor::OpenIfPresent(const std::string& path) {
  const int number = OpenFile(path, O_RDONLY);
  if (number >= 0) return Descriptor(number);
  const int cause = errno;
  if (cause == ENOENT || cause == ENOTDIR) return std::nullopt;
  Fail(ErrorKind::kIo, "cannot open the file: ", std::generic_category().message(cause));
}

Descriptor::Descriptor(const std::string& path) {
  std::optional<Descriptor> opened = OpenIfPresent(path);
  if (!opened) Fail(ErrorKind::kNotFound, "cannot open the file: No such file or directory");
  number_ = opened->Release();
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

struct stat Descriptor::Status() const {
  struct stat status;
  if (fstat(number_, &status) != 0) {
    Fail(ErrorKind::kIo, "cannot examine the file: ", std::generic_category().message(errno));
  }
  return status;
}

size_t ReadUpTo(int descriptor, uint64_t offset, size_t count, void* to) {
  size_t done = 0;
  while (done < count) {
    const ssize_t got = pread(descriptor, static_cast<char*>(to) + done, count - done, offset + done);
    if (got == 0) break;
    if (got > 0) {
      done += got;
    } else if (errno != EINTR) {
      Fail(ErrorKind::kIo, "reading at offset ", offset, " failed: ", std::generic_category().message(errno));
    }
  }
  return done;
}

void PrefetchRange(int descriptor, uint64_t offset, uint64_t count) {
  // Linux cuts each request down to the device's read-ahead size, which is at least this by default.
  constexpr uint64_t kPiece = 128 << 10;
  // A larger record is read at the device's full speed anyway or, if it is a TIFF, only in parts.
  constexpr uint64_t kMost = 16 << 20;
  if (count > kMost) count = kPiece;
  for (uint64_t done = 0; done < count; done += kPiece) {
    posix_fadvise(descriptor, offset + done, std::min(kPiece, count - done), POSIX_FADV_WILLNEED);
  }
}

}  // namespace tfpicpac
