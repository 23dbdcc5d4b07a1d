#include "ops/records/links.h"

#include <unistd.h>

#include "ops/common/crc32c.h"
#include "ops/common/error.h"
#include "ops/records/open_file.h"

namespace tfpicpac {
namespace {

constexpr size_t kLinkOffsetAt = 1, kLinkSizeAt = 9, kLinkChecksumAt = 13, kLinkPathSizeAt = 17;
constexpr size_t kLinkPathAt = 19;

std::string Beside(const std::string& file, Bytes path) {
  return Concat(Bytes(file).substr(0, file.rfind('/') + 1), path);
}

// Returns whether the bytes are those that were linked.
bool ReadLinked(const InputFile& database, const Link& link, char* to) {
  const RemoteFile* remote = database.remote();
  const size_t size =
      remote ? remote->Read(link.path, link.offset, link.size, to, Granularity::kBlock)
             : ReadUpTo(Descriptor(LinkedPath(database, link)).number(), link.offset, link.size, to);
  const bool same = size == link.size && Crc32c(Bytes(to, size)) == link.checksum;
  if (!same && remote) remote->Evict(link.path, link.offset, link.size, Granularity::kBlock);
  return same;
}

void ReadAndVerify(const InputFile& database, const Link& link, char* to) {
  // The cache may have held an earlier version of a remote file.
  if (ReadLinked(database, link, to) || (database.remote() && ReadLinked(database, link, to))) return;
  Fail(ErrorKind::kBadData, "the ", link.size, " bytes from offset ", link.offset,
       " have changed since they were linked; restore the file, or import it again");
}

}  // namespace

void AppendLink(const Link& link, std::string& links) {
  if (link.path.size() > UINT16_MAX) Fail(ErrorKind::kBadData, "the path of a linked file is too long");
  char head[kLinkPathAt];
  Store(head, link.field);
  Store(head + kLinkOffsetAt, link.offset);
  Store(head + kLinkSizeAt, link.size);
  Store(head + kLinkChecksumAt, link.checksum);
  Store<uint16_t>(head + kLinkPathSizeAt, link.path.size());
  links.append(head, sizeof head).append(link.path);
}

std::vector<Link> LinksOf(const Record& record) {
  const auto malformed = [] {
    Fail(ErrorKind::kBadData, "the record's link to its image is malformed; import it again");
  };
  std::vector<Link> links;
  for (Bytes rest = record.Find(Extra::kLinks).value_or(Bytes()); !rest.empty();) {
    if (rest.size() < kLinkPathAt || links.size() == kMaxFields + kMaxNamedImages) malformed();
    const char* head = rest.data();
    const size_t path_size = Load<uint16_t>(head + kLinkPathSizeAt);
    const Link link{Load<uint8_t>(head), Load<uint64_t>(head + kLinkOffsetAt),
                    Load<uint32_t>(head + kLinkSizeAt), Load<uint32_t>(head + kLinkChecksumAt),
                    rest.substr(kLinkPathAt, path_size)};
    const bool has_path = path_size > 0 && link.path.size() == path_size;
    if (!has_path || link.path.find('\0') != Bytes::npos) malformed();
    const bool has_place = link.field < kMaxFields
                               ? link.field < record.field_count
                               : size_t(link.field - kMaxFields) < record.NamedImages().size();
    if (!has_place || link.offset > INT64_MAX / 2) malformed();
    links.push_back(link);
    rest.remove_prefix(kLinkPathAt + path_size);
  }
  return links;
}

std::string LinkedPath(const InputFile& database, const Link& link) {
  const std::string path = Beside(database.path(), link.path);
  // A symbolic link to a database may stand alone, or among links to its files.
  if (database.real_path().empty() || access(path.c_str(), F_OK) == 0) return path;
  return Beside(database.real_path(), link.path);
}

void FollowLinks(const InputFile& database, int64_t max_bytes, Arena& arena, Record& record,
                 int first_field) {
  for (const Link& link : LinksOf(record)) {
    if (link.field < first_field) continue;
    try {
      if (link.size > max_bytes) {
        Fail(ErrorKind::kBadData, link.size, " bytes are over the limit of ", max_bytes,
             "; raise max_record_bytes");
      }
      char* bytes = arena.Allocate<char>(link.size);
      ReadAndVerify(database, link, bytes);
      if (link.field >= kMaxFields) record.linked_images.resize(kMaxNamedImages);
      Bytes& place =
          link.field < kMaxFields ? record.fields[link.field] : record.linked_images[link.field - kMaxFields];
      place = Bytes(bytes, link.size);
    } catch (const Error& error) {
      const std::string message = Concat("linked file ", LinkedPath(database, link), ": ", error.what());
      if (error.kind() != ErrorKind::kNotFound) Fail(error.kind(), message);
      throw MissingLink(
          message +
          "; a linked database must be moved together with its files, so restore the file or import again");
    }
  }
}

void PrefetchLinks(const InputFile& database, const Record& record) {
  for (const Link& link : LinksOf(record)) {
    if (const RemoteFile* remote = database.remote()) {
      remote->Prefetch(link.path, link.offset, link.size, Granularity::kBlock);
    } else if (const auto file = Descriptor::OpenIfPresent(LinkedPath(database, link))) {
      PrefetchRange(file->number(), link.offset, link.size);
    }
  }
}

}  // namespace tfpicpac
