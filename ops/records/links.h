// The fields of a linked record, whose bytes lie in other files. See docs/internals/file-format.md.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ops/common/arena.h"
#include "ops/common/error.h"
#include "ops/records/input_file.h"
#include "ops/records/record.h"

namespace tfpicpac {

struct Link {
  uint8_t field = 0;  // or kMaxFields plus the place of a named image
  uint64_t offset = 0;
  uint32_t size = 0, checksum = 0;
  Bytes path;  // from the database's folder
};

// The file that a link points into is gone, while the database itself is there.
struct __attribute__((visibility("default"))) MissingLink : Error {
  explicit MissingLink(const std::string& message) : Error(ErrorKind::kNotFound, message) {}
};

// Builds the value of a record's kLinks extra.
void AppendLink(const Link& link, std::string& links);

// Throws kBadData if they are malformed.
std::vector<Link> LinksOf(const Record& record);

// Returns the path or URL of the file that the link points into.
std::string LinkedPath(const InputFile& database, const Link& link);

// Fills the record's linked fields with their bytes, which it verifies. Errors name the linked file. It
// passes over the fields before `first_field`.
void FollowLinks(const InputFile& database, int64_t max_bytes, Arena& arena, Record& record,
                 int first_field = 0);

// A hint that the record's linked bytes will be read soon.
void PrefetchLinks(const InputFile& database, const Record& record);

}  // namespace tfpicpac
