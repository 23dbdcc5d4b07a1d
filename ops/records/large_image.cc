#include "ops/records/large_image.h"

#include <algorithm>
#include <functional>

#include "ops/common/crc32c.h"
#include "ops/common/error.h"
#include "ops/common/fast_signature.h"
#include "ops/records/links.h"

namespace tfpicpac {
namespace {

constexpr uint64_t kSmallestLargeImage = 1 << 20, kPartBytes = 16 << 10;
constexpr size_t kImageSignatureBytes = 4, kPartChecksumBytes = 4;

// Whether it is a TIFF or a fast image.
bool DecodesInParts(Bytes image) {
  using namespace std::string_view_literals;
  const Bytes start = image.substr(0, kImageSignatureBytes);
  return start == "II*\0"sv || start == "MM\0*"sv || start == "II+\0"sv || start == "MM\0+"sv ||
         IsFastImage(start);
}

using RangeReader = std::function<void(uint64_t offset, size_t count, void* to)>;

class LargeImage final : public FileParts {
 public:
  // `checksums` has one for each part, or none. `damage` is the message for a part that fails its own.
  LargeImage(RangeReader read, uint64_t size, int64_t max_bytes, Bytes checksums = {},
             std::string damage = "")
      : read_(std::move(read)),
        size_(size),
        max_bytes_(max_bytes),
        checksums_(checksums),
        damage_(std::move(damage)) {}

  uint64_t size() const override { return size_; }
  int64_t max_bytes() const override { return max_bytes_; }

  void Read(uint64_t offset, size_t count, void* to) const override {
    constexpr size_t kLongestFromKeptParts = 256;  // such as a tag, whose neighbours will be read next
    if (checksums_.empty() && count > kLongestFromKeptParts) return read_(offset, count, to);
    for (char* next = static_cast<char*>(to); count > 0;) {
      size_t taken = count / kPartBytes * kPartBytes;
      if (offset % kPartBytes == 0 && taken > 0) {
        ReadParts(offset, taken, next);
      } else {
        taken = KeptPart(offset - offset % kPartBytes).copy(next, count, offset % kPartBytes);
      }
      offset += taken;
      next += taken;
      count -= taken;
    }
  }

 private:
  struct Part {
    uint64_t offset = UINT64_MAX;
    std::string bytes;
  };

  void ReadParts(uint64_t offset, size_t count, char* to) const {
    read_(offset, count, to);
    for (size_t at = 0; at < count && !checksums_.empty(); at += kPartBytes) {
      const auto stated = Load<uint32_t>(&checksums_[(offset + at) / kPartBytes * kPartChecksumBytes]);
      if (Crc32c(Bytes(to, count).substr(at, kPartBytes)) != stated) Fail(ErrorKind::kBadData, damage_);
    }
  }

  const std::string& KeptPart(uint64_t offset) const {
    for (const Part& part : kept_) {
      if (part.offset == offset) return part.bytes;
    }
    Part& part = kept_[replaced_++ % std::size(kept_)];
    part.offset = UINT64_MAX;
    part.bytes.resize(std::min(kPartBytes, size_ - offset));
    ReadParts(offset, part.bytes.size(), part.bytes.data());
    part.offset = offset;
    return part.bytes;
  }

  const RangeReader read_;
  const uint64_t size_;
  const int64_t max_bytes_;
  const Bytes checksums_;
  const std::string damage_;
  mutable Part kept_[8];
  mutable size_t replaced_ = 0;
};

// Covers all of a record but its image's bytes and this extra.
uint32_t ChecksumAroundImage(const Record& record, uint64_t image_size) {
  uint32_t checksum = 0;
  const auto add = [&](auto number) {
    checksum = Crc32c(Bytes(reinterpret_cast<const char*>(&number), sizeof number), checksum);
  };
  add(record.id);
  add(record.label);
  add(record.label2);
  for (int k = 0; k < record.field_count; ++k) {
    add(record.field_types[k]);
    add(k == 0 ? image_size : uint64_t{record.fields[k].size()});
    if (k > 0) checksum = Crc32c(record.fields[k], checksum);
  }
  for (const auto& [tag, value] : record.AllExtras()) {
    if (tag == Extra::kPartChecksums) continue;
    add(tag);
    checksum = Crc32c(value, checksum);
  }
  return checksum;
}

// Returns the record's extra if it suits an image of this size.
std::optional<Bytes> FindPartChecksums(const Record& record, uint64_t image_size) {
  const std::optional<Bytes> extra = record.Find(Extra::kPartChecksums);
  const uint64_t parts = (image_size + kPartBytes - 1) / kPartBytes;
  return extra && parts > 0 && extra->size() == (1 + parts) * kPartChecksumBytes ? extra : std::nullopt;
}

// Gives nothing if the record has no large image or seems damaged, which a plain read then looks into.
std::optional<OpenRecord> ReadAroundStoredImage(const RecordFile& file, int64_t position, int64_t max_bytes,
                                                Arena& arena) try {
  constexpr size_t kImageSizeAt = 16;  // in the header
  const uint64_t stored_size = file.stored_size(position);
  if (stored_size < kSmallestLargeImage || !file.extended(position)) return std::nullopt;
  const std::string start = file.ReadPart(position, 0, kRecordHeaderBytes + kImageSignatureBytes, false);
  const uint64_t image_size = DescribeField(start, 0).size;
  if (!DecodesInParts(Bytes(start).substr(kRecordHeaderBytes)) ||
      image_size > stored_size - kRecordHeaderBytes ||
      stored_size - image_size > static_cast<uint64_t>(max_bytes)) {
    return std::nullopt;
  }
  // The record as it would be with an empty image.
  const uint64_t image_at = file.offsets()[position] + kRecordHeaderBytes, size = stored_size - image_size;
  char* const stored = arena.Allocate<char>(size);
  start.copy(stored, kRecordHeaderBytes);
  Store<uint32_t>(stored + kImageSizeAt, 0);
  file.file().Read(image_at + image_size, size - kRecordHeaderBytes, stored + kRecordHeaderBytes);
  Record record = ParseRecord(Bytes(stored, size), false, file.offsets()[position]);
  record.extras = Bytes(stored, size).substr(UnpaddedSize(record));

  const std::optional<Bytes> extra = FindPartChecksums(record, image_size);
  if (!extra || Load<uint32_t>(extra->data()) != ChecksumAroundImage(record, image_size)) return std::nullopt;
  const auto read = [&file, image_at](uint64_t offset, size_t count, void* to) {
    file.file().Read(image_at + offset, count, to);
    file.RequireNotWrittenOver();  // which must not pass for damage
  };
  const std::string damage =
      Concat("the record at offset ", file.offsets()[position],
             " is damaged (its checksum does not match); tfpicpac repair saves what is intact");
  return OpenRecord{record, std::make_shared<LargeImage>(read, image_size, max_bytes,
                                                         extra->substr(kPartChecksumBytes), damage)};
} catch (const Error& error) {
  if (error.kind() != ErrorKind::kBadData) throw;
  return std::nullopt;
}

// Gives null if the image is not a linked large image, or is missing, which following the link then reports.
std::shared_ptr<const FileParts> OpenLinkedImage(const InputFile& database, const Record& record,
                                                 int64_t max_bytes) {
  if (!record.Find(Extra::kPartChecksums)) return nullptr;
  for (const Link& link : LinksOf(record)) {
    const std::optional<Bytes> extra = FindPartChecksums(record, link.size);
    if (link.field != 0 || !extra) continue;
    const std::string path = LinkedPath(database, link);
    std::optional<Descriptor> opened = Descriptor::OpenIfPresent(path);
    if (!opened) break;
    const std::string damage =
        Concat("linked file ", path, ": the ", link.size, " bytes from offset ", link.offset,
               " have changed since they were linked; restore the file, or import it again");
    const auto read = [file = std::make_shared<Descriptor>(std::move(*opened)), start = link.offset, damage](
                          uint64_t offset, size_t count, void* to) {
      if (ReadUpTo(file->number(), start + offset, count, to) < count) Fail(ErrorKind::kBadData, damage);
    };
    return std::make_shared<LargeImage>(read, link.size, max_bytes, extra->substr(kPartChecksumBytes),
                                        damage);
  }
  return nullptr;
}

}  // namespace

std::shared_ptr<const FileParts> OpenLargeImage(Descriptor& file, const struct stat& status,
                                                int64_t max_bytes) {
  char start[kImageSignatureBytes];
  if (static_cast<uint64_t>(status.st_size) < kSmallestLargeImage ||
      !DecodesInParts(Bytes(start, ReadUpTo(file.number(), 0, sizeof start, start)))) {
    return nullptr;
  }
  // A file that another has replaced under its name stays readable. One that is written over does not.
  const auto read = [file = std::make_shared<Descriptor>(std::move(file)), status](uint64_t offset,
                                                                                   size_t count, void* to) {
    const size_t got = ReadUpTo(file->number(), offset, count, to);
    const struct stat now = file->Status();
    if (got < count || now.st_size != status.st_size || now.st_mtim.tv_sec != status.st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != status.st_mtim.tv_nsec) {
      Fail(ErrorKind::kBadData,
           "the file changed while it was being read; write new files under another name, ",
           "and then rename them");
    }
  };
  return std::make_shared<LargeImage>(read, status.st_size, max_bytes);
}

void AddPartChecksums(Bytes image, std::string& storage, Record& record) {
  if (image.size() < kSmallestLargeImage || !DecodesInParts(image)) return;
  std::string checksums;
  const auto append = [&](uint32_t checksum) {
    checksums.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
  };
  append(ChecksumAroundImage(record, image.size()));
  for (size_t at = 0; at < image.size(); at += kPartBytes) append(Crc32c(image.substr(at, kPartBytes)));
  std::string extras;
  for (const auto& [tag, value] : record.AllExtras()) {
    if (tag != Extra::kPartChecksums) AppendExtra(tag, value, extras);
  }
  AppendExtra(Extra::kPartChecksums, checksums, extras);
  record.extras = storage = std::move(extras);
}

OpenRecord ReadAroundLargeImage(const RecordFile& file, int64_t position, int64_t max_bytes, Arena& arena) {
  if (file.file().remote() || position < 0 || position >= file.size()) {
    return {file.ReadOnTrust(position, max_bytes, arena), nullptr};
  }
  std::optional<OpenRecord> open = ReadAroundStoredImage(file, position, max_bytes, arena);
  if (!open) open = {file.ReadStored(position, max_bytes, arena), nullptr};
  Record& record = open->record;
  if (file.has_links() || record.fields[0].empty()) {
    if (!open->image) open->image = OpenLinkedImage(file.file(), record, max_bytes);
    FollowLinks(file.file(), max_bytes, arena, record, /*first_field=*/open->image ? 1 : 0);
  }
  return *std::move(open);
}

}  // namespace tfpicpac
