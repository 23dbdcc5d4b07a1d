#include "ops/records/input_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <system_error>
#include <utility>

#include "ops/common/error.h"
#include "ops/common/prefetch.h"
#include "ops/records/open_file.h"

namespace tfpicpac {
namespace {

std::atomic<int64_t> held_descriptors{0};

// The Python module and the op library each have a budget, and most descriptors are left to the program.
int64_t DescriptorBudget() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::min<rlim_t>(limit.rlim_cur / 8, 4096);
}

// The time of change is used since, unlike that of modification, no copying program can set it back. The size
// tells apart two writes within one tick of the clock.
uint64_t VersionOf(const struct stat& status) {
  const uint64_t changed = status.st_ctim.tv_sec * uint64_t{1'000'000'000} + status.st_ctim.tv_nsec;
  return changed + static_cast<uint64_t>(status.st_size) * 0x9E3779B97F4A7C15;
}

void ReadFully(int descriptor, uint64_t offset, size_t count, void* to) {
  for (size_t done = 0; done < count;) {
    const ssize_t got = pread(descriptor, static_cast<char*>(to) + done, count - done, offset + done);
    if (got > 0) {
      done += got;
    } else if (got == 0) {
      Fail(ErrorKind::kIo, "the file shrank to under ", offset + count, " bytes while in use; open it again");
    } else if (errno != EINTR) {
      Fail(ErrorKind::kIo, "reading at offset ", offset, " failed: ", std::generic_category().message(errno));
    }
  }
}

}  // namespace

class InputFile::Descriptor {
 public:
  explicit Descriptor(const std::string& path) : number(OpenFile(path, O_RDONLY)) {
    if (number >= 0) return;
    const int cause = errno;
    Fail(cause == ENOENT || cause == ENOTDIR ? ErrorKind::kNotFound : ErrorKind::kIo,
         "cannot open the file: ", std::generic_category().message(cause));
  }
  ~Descriptor() {
    if (number >= 0) close(number);
  }

  Identity Identify() const {
    struct stat status;
    if (fstat(number, &status) != 0) {
      Fail(ErrorKind::kIo, "cannot examine the file: ", std::generic_category().message(errno));
    }
    if (!S_ISREG(status.st_mode)) {
      Fail(ErrorKind::kBadArgument, "this is ", S_ISDIR(status.st_mode) ? "a folder" : "a pipe or device",
           "; a regular file is needed");
    }
    return {status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size), VersionOf(status)};
  }

  int number;
};

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  Descriptor opened(path_);
  identity_ = opened.Identify();
  if (held_descriptors.fetch_add(1) < DescriptorBudget()) {
    descriptor_ = std::exchange(opened.number, -1);
  } else {
    --held_descriptors;
  }
}

InputFile::~InputFile() {
  if (descriptor_ < 0) return;
  close(descriptor_);
  --held_descriptors;
}

bool InputFile::IsAtPath() const {
  struct stat status;
  return stat(path_.c_str(), &status) == 0 && status.st_dev == identity_.device &&
         status.st_ino == identity_.inode;
}

uint64_t InputFile::Version() const {
  struct stat status;
  const int result = descriptor_ >= 0 ? fstat(descriptor_, &status) : stat(path_.c_str(), &status);
  if (result != 0) Fail(ErrorKind::kIo, "cannot examine the file: ", std::generic_category().message(errno));
  return VersionOf(status);
}

void InputFile::Prefetch(uint64_t offset, size_t count) const {
  if (descriptor_ >= 0) PrefetchRange(descriptor_, offset, count);
}

bool InputFile::HasWriter() const {
  const Descriptor opened(path_);
  struct flock lock = {};
  lock.l_type = F_RDLCK;
  return fcntl(opened.number, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

void InputFile::Read(uint64_t offset, size_t count, void* to) const {
  if (descriptor_ >= 0) return ReadFully(descriptor_, offset, count, to);
  const Descriptor opened(path_);
  const Identity now = opened.Identify();
  if (now.device != identity_.device || now.inode != identity_.inode) {
    Fail(ErrorKind::kIo, "the file was replaced while in use; open it again");
  }
  ReadFully(opened.number, offset, count, to);
}

}  // namespace tfpicpac
