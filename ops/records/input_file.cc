#include "ops/records/input_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "ops/common/error.h"
#include "ops/records/open_file.h"

namespace tfpicpac {
namespace {

std::atomic<int64_t> held_descriptors{0};

// Most descriptors are left to the program.
int64_t DescriptorBudget() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::min<rlim_t>(limit.rlim_cur / 4, 8192);
}

// The time of change is used since, unlike that of modification, no copying program can set it back. The size
// tells apart two writes within one tick of the clock.
uint64_t VersionOf(const struct stat& status) {
  const uint64_t changed = status.st_ctim.tv_sec * uint64_t{1'000'000'000} + status.st_ctim.tv_nsec;
  return changed + static_cast<uint64_t>(status.st_size) * 0x9E3779B97F4A7C15;
}

void ReadFully(int descriptor, uint64_t offset, size_t count, void* to) {
  if (ReadUpTo(descriptor, offset, count, to) < count) {
    Fail(ErrorKind::kIo, "the file shrank to under ", offset + count, " bytes while in use; open it again");
  }
}

}  // namespace

InputFile::InputFile(std::string path, bool fresh_links) : path_(std::move(path)) {
  if (IsUrl(path_)) {
    remote_ = std::make_shared<RemoteFile>(path_, fresh_links);
    identity_.size = remote_->size();
    return;
  }
  Descriptor opened(path_);
  const struct stat status = opened.Status();
  if (!S_ISREG(status.st_mode)) {
    Fail(ErrorKind::kBadArgument, "this is ", S_ISDIR(status.st_mode) ? "a folder" : "a pipe or device",
         "; a regular file is needed");
  }
  identity_ = {status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size), VersionOf(status)};
  if (struct stat own; lstat(path_.c_str(), &own) == 0 && S_ISLNK(own.st_mode)) {
    if (char real[PATH_MAX]; realpath(path_.c_str(), real)) real_path_ = real;
  }
  if (held_descriptors.fetch_add(1) < DescriptorBudget()) {
    descriptor_ = opened.Release();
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
  if (remote_) return true;  // each download checks that
  struct stat status;
  return stat(path_.c_str(), &status) == 0 && status.st_dev == identity_.device &&
         status.st_ino == identity_.inode;
}

uint64_t InputFile::Version() const {
  if (remote_) return opened_version();
  struct stat status;
  const int result = descriptor_ >= 0 ? fstat(descriptor_, &status) : stat(path_.c_str(), &status);
  if (result != 0) Fail(ErrorKind::kIo, "cannot examine the file: ", std::generic_category().message(errno));
  return VersionOf(status);
}

void InputFile::Prefetch(uint64_t offset, size_t count, Granularity granularity) const {
  if (remote_) remote_->Prefetch("", offset, count, granularity);
  if (descriptor_ >= 0) PrefetchRange(descriptor_, offset, count);
}

bool InputFile::HasWriter() const {
  if (remote_) return false;
  const Descriptor opened(path_);
  struct flock lock = {};
  lock.l_type = F_RDLCK;
  return fcntl(opened.number(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

void InputFile::Read(uint64_t offset, size_t count, void* to, Granularity granularity) const {
  if (remote_) {
    remote_->Read("", offset, count, to, granularity);
    return;
  }
  if (descriptor_ >= 0) return ReadFully(descriptor_, offset, count, to);
  const Descriptor opened(path_);
  const struct stat now = opened.Status();
  if (now.st_dev != identity_.device || now.st_ino != identity_.inode) {
    Fail(ErrorKind::kIo, "the file was replaced while in use; open it again");
  }
  ReadFully(opened.number(), offset, count, to);
}

}  // namespace tfpicpac
