// One record and its stored form: a 64-byte header, the fields, then the extras. See
// docs/internals/file-format.md.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ops/common/bytes.h"

namespace tfpicpac {

// The unit in which the system reads a file, and to which records are padded.
constexpr uint64_t kPageBytes = 4096;

constexpr int kMaxFields = 6, kMaxNamedImages = 64;
constexpr size_t kRecordHeaderBytes = 64;
constexpr int64_t kDefaultMaxRecordBytes = int64_t{512} << 20;

// Tags of the extras that follow a record's last field. The numbers are stored in files.
enum class Extra : uint16_t {
  kFilename = 1,      // UTF-8
  kOriginalSize = 2,  // u32 height, u32 width: the upright size before any shrinking
  kColumns = 3,       // for each column, a u32 size and the value
  kSeekIndex = 4,
  kImageKey = 5,       // u64: see image_key.h
  kLinks = 6,          // see links.h
  kPartChecksums = 8,  // see large_image.h
  kNamedImages = 9,    // for each, a u32 size and its name, then a u32 size and its bytes
};

// One record, as views of the memory that it was read into.
struct Record {
  uint32_t id = 0;
  float label = 0;
  int16_t label2 = 0;
  uint32_t checksum = 0;  // as it was read; PicPac's records have none
  int field_count = 0;
  Bytes fields[kMaxFields];
  uint8_t field_types[kMaxFields] = {};
  Bytes extras;
  std::vector<Bytes> linked_images;  // by their place among NamedImages, where they were linked

  std::optional<Bytes> Find(Extra tag) const;

  // Every extra, also those of tags that this release does not know.
  std::vector<std::pair<Extra, Bytes>> AllExtras() const;

  // The value of the file's `index`-th column: UTF-8 for a string, else little-endian numbers in C order.
  // A bool is one byte. The value is not aligned, and whoever knows its type checks its size.
  Bytes Column(int index) const;

  // Returns the name and bytes of each image that the fields do not hold.
  std::vector<std::pair<Bytes, Bytes>> NamedImages() const;
};

// These build Record::extras, and the values of its kColumns and kNamedImages entries.
void AppendExtra(Extra tag, Bytes value, std::string& extras);
void AppendColumn(Bytes value, std::string& columns);
void AppendNamedImage(Bytes name, Bytes image, std::string& images);

// The bytes that a record takes before padding.
uint64_t UnpaddedSize(const Record& record);

// Writes a record over `size` zeroed bytes. An extended record has a checksum.
void EncodeRecord(const Record& record, bool extended, char* to, size_t size);

// `stored` holds at least a header. `offset` is its place in the file, for error messages.
Record ParseRecord(Bytes stored, bool extended, uint64_t offset);

// Of the header and fields, or 0 unless `header` has a field, and zeros wherever all writers leave them.
uint64_t SizeInHeader(Bytes header);

// The checksum that a header states, and the one that a record's bytes have.
uint32_t ChecksumInHeader(Bytes header);
uint32_t Checksum(Bytes stored);

struct FieldInHeader {
  uint32_t size = 0;
  uint8_t type = 0;
};

// Returns what a header states of a field, unverified, or zeros if the record has fewer fields.
FieldInHeader DescribeField(Bytes header, int field);

// The label in a record's header, unverified.
float LabelInHeader(Bytes header);

}  // namespace tfpicpac
