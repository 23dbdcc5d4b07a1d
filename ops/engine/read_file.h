// Reading a plain image file.
#pragma once

#include <string>

#include "ops/common/arena.h"
#include "ops/common/bytes.h"

namespace tfpicpac {

struct FileContents {
  Bytes bytes;
  uint64_t stamp;  // of its identity, size and time of change
};

// Refuses anything but a regular file of at most `max_bytes`. Errors do not name the path.
FileContents ReadFile(const std::string& path, int64_t max_bytes, Arena& arena);

// A hint that the file will be read soon. It neither waits for the bytes nor fails.
void PrefetchFile(const std::string& path);

}  // namespace tfpicpac
