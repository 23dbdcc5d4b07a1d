#include "ops/labels/image_sizes.h"

#include "ops/codecs/codec.h"
#include "ops/common/error.h"
#include "ops/records/input_file.h"
#include "ops/records/links.h"
#include "ops/records/record_parts.h"

namespace tfpicpac {
namespace {

// `read(count)` returns the image's first bytes. Only a JPEG is sure to state its orientation before its
// pixels, so the other formats are read whole.
template <typename Read>
Size SizeFromStart(uint64_t size, bool upright, int64_t max_bytes, const Read& read) {
  if (size > uint64_t(max_bytes)) return {};
  for (uint64_t count = kPageBytes - kRecordHeaderBytes; count < size; count *= 8) {
    const std::string start = read(count);
    if (FindSignature(start) != Format::kJpeg) break;
    if (const Size found = PeekSizeOfImage(start, upright); found.width) return found;
  }
  return PeekSizeOfImage(read(size), upright);
}

Size SizeInFile(const InputFile& file, uint64_t offset, uint64_t size, bool upright, int64_t max_bytes) {
  if (offset > file.size() || size > file.size() - offset) return {};
  return SizeFromStart(size, upright, max_bytes, [&](uint64_t count) {
    std::string start(count, '\0');
    file.Read(offset, count, start.data());
    return start;
  });
}

}  // namespace

Size PeekSizeOfImage(Bytes image, bool upright) {
  try {
    const ImageInfo info = Probe(image, INT64_MAX / 16);
    return upright && info.orientation > 4 ? Size{info.height, info.width} : Size{info.width, info.height};
  } catch (const Error&) {
    return {};
  }
}

Size PeekSize(const RecordFile& file, int64_t position, bool upright, int64_t max_bytes) {
  try {
    const RecordParts parts(file, position);
    if (parts.field_size(0) > 0) {
      return SizeFromStart(parts.field_size(0), upright, max_bytes,
                           [&](uint64_t count) { return parts.Field(0, 0, count); });
    }
    Arena arena;
    if (file.file().remote())
      return PeekSizeOfImage(file.Read(position, max_bytes, arena).fields[0], upright);
    for (const Link& link : LinksOf(file.ReadStored(position, max_bytes, arena))) {
      if (link.field != 0) continue;
      const std::string path = LinkedPath(file.file(), link);
      try {
        return SizeInFile(InputFile(path), link.offset, link.size, upright, max_bytes);
      } catch (const Error& error) {
        Fail(error.kind(), path, ": ", error.what());
      }
    }
    return {};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadData) Fail(error.kind(), "record ", position, ": ", error.what());
    return {};
  }
}

Size PeekSizeOfFile(const std::string& path, bool upright, int64_t max_bytes) {
  try {
    const InputFile file(path);
    return SizeInFile(file, 0, file.size(), upright, max_bytes);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadData) Fail(error.kind(), path, ": ", error.what());
    return {};
  }
}

}  // namespace tfpicpac
