// Large TIFFs stay on disk, and a decoder reads the parts that it needs. A record's checksum cannot vouch for
// a part, so such a record has the extra kPartChecksums. See docs/internals/file-format.md.
#pragma once

#include <memory>
#include <string>

#include "ops/common/file_parts.h"
#include "ops/records/open_file.h"
#include "ops/records/record_file.h"

namespace tfpicpac {

// Returns a reader that has taken over the plain file if that is a large TIFF, and otherwise null.
std::shared_ptr<const FileParts> OpenLargeImage(Descriptor& file, const struct stat& status,
                                                int64_t max_bytes);

// Gives the record the extra if `image`, which is or was its field 0, is a large TIFF. Its extras must be
// complete otherwise, and then lie in `storage`.
void AddPartChecksums(Bytes image, std::string& storage, Record& record);

struct OpenRecord {
  Record record;
  std::shared_ptr<const FileParts> image;  // if set, field 0 is empty. It must not outlive the file or arena
};

// As RecordFile::ReadOnTrust, but a local image that has the extra is left on disk.
OpenRecord ReadAroundLargeImage(const RecordFile& file, int64_t position, int64_t max_bytes, Arena& arena);

}  // namespace tfpicpac
