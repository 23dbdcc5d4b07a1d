// Reading a plain image file.
#pragma once

#include <string>

#include "ops/common/arena.h"
#include "ops/sample/table.h"

namespace tfpicpac {

// Leaves a large TIFF on disk. Refuses anything else but a regular file of at most `max_bytes`. The stamp is
// of the file's identity, size and time of change. Errors do not name the path.
StoredImage ReadFile(const std::string& path, int64_t max_bytes, Arena& arena);

// A hint that the file will be read soon. It neither waits for the bytes nor fails.
void PrefetchFile(const std::string& path);

}  // namespace tfpicpac
