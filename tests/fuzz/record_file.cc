// Any bytes as a database, through every function of record_file.h, chain_index.h and survey.h. It is tried
// again with the checksums of its extended segments and records put right, as a forger's would be.
#include "ops/records/record_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "ops/common/crc32c.h"
#include "ops/records/chain_index.h"
#include "ops/records/segment.h"
#include "ops/records/survey.h"
#include "tests/fuzz/require.h"

namespace tfpicpac::fuzz {
namespace {

// Touches each byte, for the sanitizer to check.
void Touch(Bytes bytes) {
  static std::string copy;
  copy = bytes;
}

// A link may lead to a file that is missing, or is no file.
template <typename Work>
void AllowingBrokenLinks(Work work) {
  AllowingBadData([&] {
    try {
      work();
    } catch (const Error& error) {
      if (Bytes(error.what()).rfind("linked file ", 0) != 0) throw;
    }
  });
}

void ReadRecord(const RecordFile& file, int64_t position) {
  Arena arena;
  const Record record = file.Read(position, 1 << 20, arena);
  for (int k = 0; k < record.field_count; ++k) Touch(record.fields[k]);
  for (Extra tag : {Extra::kFilename, Extra::kOriginalSize, Extra::kSeekIndex}) {
    Touch(record.Find(tag).value_or(Bytes()));
  }
  for (const auto& [name, image] : record.NamedImages()) {
    Touch(name);
    Touch(image);
  }
  for (int column = 0; column < 3 && record.Find(Extra::kColumns); ++column) Touch(record.Column(column));
}

void SurveyAll(const std::string& path) {
  Survey survey(path, 1 << 20, [](Bytes image) {
    if (image.size() % 2) Fail(ErrorKind::kBadData, "not an image");
  });
  Arena arena;
  for (std::vector<Finding> found; !(found = survey.Next()).empty(); arena.Reset()) {
    for (const Finding& finding : found) {
      if (finding.fault.empty())
        AllowingBrokenLinks([&] { survey.Read(finding, 1 << 20, arena).AllExtras(); });
    }
  }
  Touch(survey.LastBlock(1));
}

void ReadAll(Bytes bytes) {
  static const int descriptor = memfd_create("database", 0);
  Require(ftruncate(descriptor, bytes.size()) == 0 &&
              pwrite(descriptor, bytes.data(), bytes.size(), 0) == static_cast<ssize_t>(bytes.size()),
          "the input can be written");
  const std::string path = Concat("/proc/self/fd/", descriptor);
  SurveyAll(path);
  ChainIndex index{InputFile(path)};
  for (SegmentHeader header; index.Next(header);) Require(header.count <= kSegmentRecords, "a copy is sound");
  AllowingBadData([&] { MakeChainIndex(descriptor, bytes.size()); });
  const auto file = RecordFile::Open(path);
  Require(static_cast<int64_t>(file->Labels().size()) == file->size(), "each record has a label");
  file->Fingerprint(file->size());
  for (int64_t position = 0; position < std::min<int64_t>(file->size(), 64); ++position) {
    AllowingBrokenLinks([&] { ReadRecord(*file, position); });
  }
  for (const Block& block : file->blocks()) {
    for (const uint32_t start : {0u, block.size / 2, block.size}) {
      const size_t count = block.size - start;
      AllowingBadData(
          [&] { Require(file->ReadBlock(block, start, count).size() == count, "a block is whole"); });
    }
  }
}

// Both kinds of header keep their checksum in four bytes that it skips.
void Reseal(char* start, size_t size, size_t crc_at) {
  const Bytes bytes(start, size);
  Store(start + crc_at, Crc32c(bytes.substr(crc_at + 4), Crc32c(bytes.substr(0, crc_at))));
}

std::string WithRightChecksums(std::string file) {
  for (uint64_t at = 0; at + kSegmentBytes <= file.size();) {
    const auto header = Load<SegmentHeader>(&file[at]);
    const uint64_t start = at;
    at += kSegmentBytes;
    for (int i = 0; i < std::min<int>(header.count, kSegmentRecords); at += header.sizes[i++]) {
      if (header.extended() && header.sizes[i] >= kRecordHeaderBytes && at + header.sizes[i] <= file.size()) {
        Reseal(&file[at], header.sizes[i], 12);
      }
    }
    if (header.link) Store(&file[start + offsetof(SegmentHeader, link)], at);
    if (header.extended()) Reseal(&file[start], kSegmentBytes, offsetof(SegmentHeader, crc));
  }
  return file;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  AllowingBadData([&] { ReadAll({data, size}); });
  AllowingBadData([&] { ReadAll(WithRightChecksums({data, size})); });
  return 0;
}

}  // namespace tfpicpac::fuzz
