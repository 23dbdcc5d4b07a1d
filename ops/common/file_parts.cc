#include "ops/common/file_parts.h"

#include "ops/common/error.h"

namespace tfpicpac {

Bytes ReadAll(const FileParts& file, Arena& arena) {
  if (file.size() > static_cast<uint64_t>(file.max_bytes())) {
    Fail(ErrorKind::kBadData, "the file has ", file.size(), " bytes, past the limit of ", file.max_bytes(),
         "; raise max_record_bytes if it is really that large");
  }
  char* bytes = arena.Allocate<char>(file.size());
  file.Read(0, file.size(), bytes);
  return {bytes, file.size()};
}

}  // namespace tfpicpac
