// The 8192-byte header that starts each link of a file's chain. docs/internals/file-format.md draws the whole
// file.
//
//   [schema] [header | up to 1020 records] [header | records] ... [keys] [summary]
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "ops/records/input_file.h"

namespace tfpicpac {

constexpr int kSegmentRecords = 1020;
constexpr size_t kSegmentBytes = 8192;
constexpr size_t kSegmentHeadBytes = 32;
constexpr size_t kSegmentBodyBytes = kSegmentBytes - kSegmentHeadBytes;

struct SegmentHeader {
  static constexpr uint32_t kMagic = 0x010059AC;      // with PicPac's version
  static constexpr uint32_t kSignature = 0x50504654;  // "TFPP"
  // A segment has the later version only if it has records that an older reader would misread.
  static constexpr uint16_t kPlainVersion = 1, kLaterVersion = 2;
  // Flags
  static constexpr uint16_t kChecksummed = 1, kExtendedRecords = 2, kMetadata = 4, kOtherGroups = 8;
  static constexpr uint16_t kUnlinked = 16;  // it has the later version, but no linked records

  uint32_t magic = kMagic;
  uint16_t count = 0;
  uint16_t flags = 0;
  uint64_t link = 0;  // 0 until the segment is complete
  // PicPac leaves these five, and the flags, at zero.
  uint32_t crc = 0;
  uint32_t signature = 0;
  uint16_t version = 0;
  uint16_t block_kind = 0;
  uint32_t block_size = 0;  // bytes of the block from this segment to its end
  // In a metadata segment, both tables together hold a piece of a block.
  uint32_t sizes[kSegmentRecords] = {};
  float groups[kSegmentRecords] = {};

  char* bytes() { return reinterpret_cast<char*>(this); }
  char* body() { return bytes() + kSegmentHeadBytes; }

  // Either mark suffices, so that damage to one cannot switch the checksums off.
  bool extended() const {
    return signature == kSignature ||
           (flags & ~(kOtherGroups | kUnlinked)) == (kChecksummed | kExtendedRecords) ||
           flags == (kChecksummed | kMetadata);
  }

  bool has_links() const { return extended() && version == kLaterVersion && !(flags & kUnlinked); }
  bool holds_metadata() const { return extended() && (flags & kMetadata); }

  // Whether its head is still as our writer leaves it until the segment is complete. The body may be either.
  bool unfinished() const;

  // Marks the header as extended and sets its checksum. Links alone give it the later version too.
  void Seal(uint16_t content_flag, bool has_links = false, bool is_later = false);

  // Throws kBadData unless the header is sound in itself. `offset` is its place in the file.
  void Verify(uint64_t offset) const;
};

static_assert(sizeof(SegmentHeader) == kSegmentBytes);

// How many empty segments hold a metadata block.
constexpr uint64_t SegmentsOfBlock(uint64_t size) {
  return size == 0 ? 1 : (size - 1) / kSegmentBodyBytes + 1;
}

// Reads and verifies `count` bytes, from its byte `start`, of the block of `size` bytes at `offset`.
std::string ReadBlockBytes(const InputFile& file, uint64_t offset, uint64_t size, uint64_t start,
                           uint64_t count);

struct Salvaged {
  uint64_t offset;
  uint32_t size;
  float label;
};

// The whole records that follow one another from `offset`, whether or not they are padded. It finds those of
// a PicPac segment whose writer died before it listed them in the header.
std::vector<Salvaged> SalvageRecords(const InputFile& file, uint64_t offset);

}  // namespace tfpicpac
