#include "ops/engine/read_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ops/common/error.h"
#include "ops/common/random.h"
#include "ops/records/large_image.h"
#include "ops/records/open_file.h"

namespace tfpicpac {
namespace {

Descriptor OpenImage(const std::string& path) {
  try {
    return Descriptor(path);
  } catch (const Error& error) {
    Fail(error.kind(), error.what(), "; restore it, or make the dataset again without it");
  }
}

}  // namespace

StoredImage ReadFile(const std::string& path, int64_t max_bytes, Arena& arena) {
  Descriptor file = OpenImage(path);
  const struct stat status = file.Status();
  if (!S_ISREG(status.st_mode)) Fail(ErrorKind::kBadData, "it is not a regular file");
  const uint64_t stamp =
      Derive(Derive(Derive(status.st_ino, status.st_size), status.st_ctim.tv_sec), status.st_ctim.tv_nsec);
  if (auto parts = OpenLargeImage(file, status, max_bytes))
    return {{}, std::nullopt, stamp, std::move(parts)};
  if (status.st_size > max_bytes) {
    Fail(ErrorKind::kBadData, "the file has ", status.st_size, " bytes, past the limit of ", max_bytes,
         "; raise max_record_bytes if it is really that large");
  }
  char* bytes = arena.Allocate<char>(status.st_size);
  const size_t size = ReadUpTo(file.number(), 0, status.st_size, bytes);
  return {{bytes, size}, std::nullopt, stamp};
}

void PrefetchFile(const std::string& path) {
  // A hint waits neither for a pipe nor for the holder of a lease.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return;
  struct stat status;
  if (fstat(descriptor, &status) == 0) PrefetchRange(descriptor, 0, status.st_size);
  close(descriptor);
}

}  // namespace tfpicpac
