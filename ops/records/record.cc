#include "ops/records/record.h"

#include <algorithm>

#include "ops/common/crc32c.h"
#include "ops/common/error.h"

namespace tfpicpac {
namespace {

constexpr size_t kIdAt = 0, kLabelAt = 4, kFieldCountAt = 8, kLabel2At = 10, kCrcAt = 12;
constexpr size_t FieldSizeAt(int field) { return 16 + 8 * field; }
constexpr size_t FieldTypeAt(int field) { return FieldSizeAt(field) + 4; }

template <typename T>
void AppendNumber(T value, std::string& to) {
  to.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void AppendSized(Bytes value, std::string& to) {
  if (value.size() > UINT32_MAX)
    Fail(ErrorKind::kBadData, "a value of ", value.size(), " bytes is over 4 GiB");
  AppendNumber<uint32_t>(value.size(), to);
  to += value;
}

// Takes what AppendSized wrote from the front of `rest`.
std::optional<Bytes> TakeSized(Bytes& rest) {
  if (rest.size() < 4 || Load<uint32_t>(rest.data()) > rest.size() - 4) return std::nullopt;
  const Bytes value = rest.substr(4, Load<uint32_t>(rest.data()));
  rest.remove_prefix(4 + value.size());
  return value;
}

// Takes an extra from the front of `rest`. Tag 0 is padding, and ends the list.
std::optional<std::pair<Extra, Bytes>> TakeExtra(Bytes& rest) {
  if (rest.size() < 2 || Load<uint16_t>(rest.data()) == 0) return std::nullopt;
  const Extra tag = Load<Extra>(rest.data());
  rest.remove_prefix(2);
  const std::optional<Bytes> value = TakeSized(rest);
  if (!value) Fail(ErrorKind::kBadData, "the record's extras run past its end; import the image again");
  return std::pair(tag, *value);
}

}  // namespace

std::optional<Bytes> Record::Find(Extra tag) const {
  for (Bytes rest = extras; const auto extra = TakeExtra(rest);) {
    if (extra->first == tag) return extra->second;
  }
  return std::nullopt;
}

std::vector<std::pair<Extra, Bytes>> Record::AllExtras() const {
  std::vector<std::pair<Extra, Bytes>> all;
  for (Bytes rest = extras; const auto extra = TakeExtra(rest);) all.push_back(*extra);
  return all;
}

Bytes Record::Column(int index) const {
  Bytes rest = Find(Extra::kColumns).value_or(Bytes());
  for (int i = 0;; ++i) {
    const std::optional<Bytes> value = TakeSized(rest);
    if (!value) Fail(ErrorKind::kBadData, "the record has no value for column ", index, "; import it again");
    if (i == index) return *value;
  }
}

std::vector<std::pair<Bytes, Bytes>> Record::NamedImages() const {
  std::vector<std::pair<Bytes, Bytes>> images;
  for (Bytes rest = Find(Extra::kNamedImages).value_or(Bytes()); !rest.empty();) {
    const std::optional<Bytes> name = TakeSized(rest), image = TakeSized(rest);
    if (!name || !image || images.size() == kMaxNamedImages) {
      Fail(ErrorKind::kBadData, "the record's named images are malformed; import it again");
    }
    const bool linked = image->empty() && images.size() < linked_images.size();
    images.emplace_back(*name, linked ? linked_images[images.size()] : *image);
  }
  return images;
}

void AppendExtra(Extra tag, Bytes value, std::string& extras) {
  AppendNumber(tag, extras);
  AppendSized(value, extras);
}

void AppendColumn(Bytes value, std::string& columns) { AppendSized(value, columns); }

void AppendNamedImage(Bytes name, Bytes image, std::string& images) {
  AppendSized(name, images);
  AppendSized(image, images);
}

uint64_t UnpaddedSize(const Record& record) {
  uint64_t size = kRecordHeaderBytes + record.extras.size();
  for (int k = 0; k < record.field_count; ++k) size += record.fields[k].size();
  return size;
}

void EncodeRecord(const Record& record, bool extended, char* to, size_t size) {
  Store(to + kIdAt, record.id);
  Store(to + kLabelAt, record.label);
  Store<uint8_t>(to + kFieldCountAt, record.field_count);
  Store(to + kLabel2At, record.label2);
  char* next = to + kRecordHeaderBytes;
  for (int k = 0; k < record.field_count; ++k) {
    Store<uint32_t>(to + FieldSizeAt(k), record.fields[k].size());
    Store(to + FieldTypeAt(k), record.field_types[k]);
    next = std::copy(record.fields[k].begin(), record.fields[k].end(), next);
  }
  std::copy(record.extras.begin(), record.extras.end(), next);
  if (extended) Store(to + kCrcAt, Checksum(Bytes(to, size)));
}

Record ParseRecord(Bytes stored, bool extended, uint64_t offset) {
  const auto damaged = [offset](const char* sign) {
    Fail(ErrorKind::kBadData, "the record at offset ", offset, " is damaged (", sign,
         "); tfpicpac repair saves what is intact");
  };
  const uint8_t* header = Data(stored);
  if (extended && ChecksumInHeader(stored) != Checksum(stored)) damaged("its checksum does not match");
  Record record;
  record.id = Load<uint32_t>(header + kIdAt);
  record.label = LabelInHeader(stored);
  record.label2 = Load<int16_t>(header + kLabel2At);
  record.checksum = ChecksumInHeader(stored);
  record.field_count = header[kFieldCountAt];
  if (record.field_count > kMaxFields) damaged("it claims too many fields");
  Bytes rest = stored.substr(kRecordHeaderBytes);
  for (int k = 0; k < record.field_count; ++k) {
    const uint32_t size = Load<uint32_t>(header + FieldSizeAt(k));
    if (size > rest.size()) damaged("a field runs past its end");
    record.fields[k] = rest.substr(0, size);
    record.field_types[k] = header[FieldTypeAt(k)];
    rest.remove_prefix(size);
  }
  if (extended) record.extras = rest;
  return record;
}

uint64_t SizeInHeader(Bytes header) {
  const int count = Data(header)[kFieldCountAt];
  if (count < 1 || count > kMaxFields || header[kFieldCountAt + 1]) return 0;
  uint64_t size = kRecordHeaderBytes;
  for (int k = 0; k < kMaxFields; ++k) {
    const auto descriptor = Load<uint64_t>(header.data() + FieldSizeAt(k));
    if (k < count ? descriptor >> 40 : descriptor) return 0;
    size += static_cast<uint32_t>(descriptor);
  }
  return size;
}

uint32_t ChecksumInHeader(Bytes header) { return Load<uint32_t>(header.data() + kCrcAt); }

uint32_t Checksum(Bytes stored) {
  return Crc32c(stored.substr(kCrcAt + 4), Crc32c(stored.substr(0, kCrcAt)));
}

FieldInHeader DescribeField(Bytes header, int field) {
  if (field >= Data(header)[kFieldCountAt]) return {};
  return {Load<uint32_t>(header.data() + FieldSizeAt(field)), Data(header)[FieldTypeAt(field)]};
}

float LabelInHeader(Bytes header) { return Load<float>(header.data() + kLabelAt); }

}  // namespace tfpicpac
