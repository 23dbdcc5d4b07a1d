// The key that decides a record's side of a split. It comes from a sample of the image's encoded bytes, so
// that it can be found without reading a large image whole. It is stored in files, so it can never change;
// docs/internals/file-format.md defines it.
#pragma once

#include <cstdint>
#include <string>

#include "ops/common/bytes.h"
#include "ops/records/record_file.h"

namespace tfpicpac {

uint64_t ImageKey(Bytes image);

// Returns the key of a plain image file. Errors name the file.
uint64_t ImageKeyOfFile(const std::string& path);

// Returns the key that the record stores, or else that of its image. A damaged record gets some key, and
// fails when it is used.
uint64_t ImageKeyOfRecord(const RecordFile& file, int64_t position);

}  // namespace tfpicpac
