#include "ops/records/chain_index.h"

#include <vector>

#include "ops/common/error.h"
#include "ops/records/open_file.h"

namespace tfpicpac {
namespace {

constexpr int kShortChain = 4;  // segments of records

// The last bytes of an index, and so of the file that it ends.
struct IndexTrailer {
  uint64_t start;         // of this index in the file
  uint64_t previous_end;  // of the index that has the headers before this one's, or 0
  uint64_t entry_bytes;
};

// An index that an earlier writer left in the chain.
struct EarlierIndex {
  uint64_t size, end;
  size_t entries_before;  // bytes
};

size_t TableBytes(const SegmentHeader& header) { return header.count * sizeof(uint32_t); }

// Reads the index that ends at `end`, and moves `end` to that of the one before it. Throws kBadData.
std::string ReadEntries(const InputFile& file, uint64_t& end) {
  const auto require = [](bool holds) {
    if (!holds) Fail(ErrorKind::kBadData, "there is no index");
  };
  SegmentHeader last;
  require(end >= kSegmentBytes);
  file.Read(end - kSegmentBytes, kSegmentBytes, &last);
  last.Verify(end - kSegmentBytes);
  require(last.holds_metadata() && last.block_kind == kChainIndexKind);
  const auto trailer = Load<IndexTrailer>(last.bytes() + kSegmentBytes - sizeof(IndexTrailer));
  // A program that does not know the index may have copied it to another place, where it is wrong.
  require(trailer.start < end && trailer.previous_end <= trailer.start && trailer.entry_bytes < end);
  const uint64_t segments = SegmentsOfBlock(trailer.entry_bytes + sizeof trailer);
  require(trailer.start + segments * kSegmentBytes == end);
  end = trailer.previous_end;
  return ReadBlockBytes(file, trailer.start, segments * kSegmentBodyBytes, 0, trailer.entry_bytes);
}

}  // namespace

std::string MakeChainIndex(int descriptor, uint64_t size) {
  std::string entries;
  std::vector<EarlierIndex> earlier;
  int record_segments = 0;
  SegmentHeader header;
  for (uint64_t offset = 0; offset < size;) {
    if (ReadUpTo(descriptor, offset, kSegmentBytes, &header) < kSegmentBytes) return "";
    header.Verify(offset);
    if (header.link == 0) return "";
    offset =
        header.holds_metadata() ? offset + SegmentsOfBlock(header.block_size) * kSegmentBytes : header.link;
    if (header.holds_metadata() && header.block_kind == kChainIndexKind) {
      earlier.push_back({header.block_size, offset, entries.size()});
    }
    record_segments += header.count > 0;
    entries.append(header.bytes(), kSegmentHeadBytes);
    entries.append(reinterpret_cast<const char*>(header.sizes), TableBytes(header));
    entries.append(reinterpret_cast<const char*>(header.groups), TableBytes(header));
  }
  if (record_segments <= kShortChain) return "";
  // It goes on from the last index that is over twice as large as what follows it. So many small appends take
  // little space, and a reader still has few indexes to read.
  while (!earlier.empty()) {
    const size_t following = entries.size() - earlier.back().entries_before;
    if (earlier.back().size > 2 * SegmentsOfBlock(following) * kSegmentBodyBytes) break;
    earlier.pop_back();
  }
  entries.erase(0, earlier.empty() ? 0 : earlier.back().entries_before);
  const IndexTrailer trailer{size, earlier.empty() ? 0 : earlier.back().end, entries.size()};
  entries.resize(SegmentsOfBlock(entries.size() + sizeof trailer) * kSegmentBodyBytes);
  Store(entries.data() + entries.size() - sizeof trailer, trailer);
  return entries;
}

ChainIndex::ChainIndex(const InputFile& file) {
  try {
    std::vector<std::string> parts;
    for (uint64_t end = file.size(); end > 0;) parts.push_back(ReadEntries(file, end));
    for (auto part = parts.rbegin(); part != parts.rend(); ++part) entries_ += *part;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadData) throw;
  }
}

bool ChainIndex::Next(SegmentHeader& header) {
  const Bytes rest = Bytes(entries_).substr(taken_);
  header = SegmentHeader();
  rest.copy(header.bytes(), kSegmentHeadBytes);
  const size_t table = TableBytes(header);
  if (header.count > kSegmentRecords || rest.size() < kSegmentHeadBytes + 2 * table) return false;
  rest.copy(reinterpret_cast<char*>(header.sizes), table, kSegmentHeadBytes);
  rest.copy(reinterpret_cast<char*>(header.groups), table, kSegmentHeadBytes + table);
  taken_ += kSegmentHeadBytes + 2 * table;
  return true;
}

}  // namespace tfpicpac
