#include "ops/codecs/jpeg/seek_index.h"

#include <algorithm>

#include "ops/codecs/jpeg/jpeg.h"
#include "ops/codecs/jpeg/survey.h"
#include "ops/common/crc32c.h"

namespace tfpicpac::jpeg {
namespace {

constexpr uint32_t kVersion = 1;
constexpr size_t kHeadSize = 12, kChecksumSize = 4;

constexpr size_t kFileBytesPerIndexByte = 25;  // 4%
constexpr int kMaxPointsPerRow = 24;           // more would save next to nothing of a row
constexpr int kMinPoints = 4;                  // with fewer, most lanes would idle

size_t PointSize(const Header& header) { return 4 + 2 * header.num_components; }

// The point at MCU 0 goes without saying.
int StoredPoints(const Header& header, int spacing) { return (header.num_mcus() - 1) / spacing; }

size_t IndexSize(const Header& header, int spacing) {
  return kHeadSize + StoredPoints(header, spacing) * PointSize(header) + kChecksumSize;
}

// Samples the scan, since a checksum of all of it would cost more than a small crop of a large photo.
uint32_t Fingerprint(const Header& header) {
  constexpr size_t kSamples = 16, kSampleSize = 8;
  const uint32_t sizes[] = {static_cast<uint32_t>(header.width), static_cast<uint32_t>(header.height),
                            static_cast<uint32_t>(header.scan.size())};
  uint32_t crc = Crc32c({reinterpret_cast<const char*>(sizes), sizeof sizes});
  for (size_t i = 0; i < kSamples; ++i) {
    crc = Crc32c(header.scan.substr(i * header.scan.size() / kSamples, kSampleSize), crc);
  }
  return crc;
}

// As close as the budget allows, or 0 if an index is not worth having.
int ChooseSpacing(const Header& header, size_t file_size) {
  const size_t budget = file_size / kFileBytesPerIndexByte;
  if (budget < kHeadSize + kChecksumSize || header.scan.size() > UINT32_MAX / 8) return 0;
  const size_t affordable = (budget - kHeadSize - kChecksumSize) / PointSize(header);
  const int points = std::min<size_t>(affordable, header.mcus_y * kMaxPointsPerRow);
  const int spacing = DivideUp(header.num_mcus(), points + 1);
  return StoredPoints(header, spacing) >= kMinPoints ? spacing : 0;
}

}  // namespace

std::optional<SeekIndex> SeekIndex::Open(const Header& header, Bytes bytes) {
  const uint8_t* at = Data(bytes);
  if (bytes.size() < kHeadSize || Load<uint32_t>(at) != kVersion) return std::nullopt;
  const auto spacing = Load<int32_t>(at + 4);
  if (spacing < 1 || spacing > header.num_mcus() || bytes.size() != IndexSize(header, spacing))
    return std::nullopt;
  const size_t checked = bytes.size() - kChecksumSize;
  if (Load<uint32_t>(at + 8) != Fingerprint(header)) return std::nullopt;
  if (Load<uint32_t>(at + checked) != Crc32c(bytes.substr(0, checked))) return std::nullopt;
  return SeekIndex(header, at + kHeadSize, spacing);
}

std::string SeekIndex::Seal(const Header& header, int spacing, Bytes points) {
  std::string index(IndexSize(header, spacing), '\0');
  const size_t checked = index.size() - kChecksumSize;
  Store(&index[0], kVersion);
  Store(&index[4], spacing);
  Store(&index[8], Fingerprint(header));
  points.copy(&index[kHeadSize], checked - kHeadSize);
  Store(&index[checked], Crc32c(Bytes(index).substr(0, checked)));
  return index;
}

SeekPoint SeekIndex::Point(int number) const {
  if (number == 0) return {};
  if (number * spacing_ >= header_.num_mcus()) return EndOfScan(header_);
  const uint8_t* at = points_ + (number - 1) * PointSize(header_);
  SeekPoint point{number * spacing_, Load<uint32_t>(at)};
  for (int c = 0; c < header_.num_components; ++c) point.dc[c] = Load<int16_t>(at + 4 + 2 * c);
  return point;
}

std::string BuildSeekIndex(Bytes file) {
  const std::optional<Header> header = ParseHeader(file);
  const int spacing = header ? ChooseSpacing(*header, file.size()) : 0;
  Lanes* lanes = spacing ? Lanes::For(*header, Detail{}) : nullptr;
  if (!lanes) return {};

  std::string points(StoredPoints(*header, spacing) * PointSize(*header), '\0');
  char* at = points.data();

  const auto keep = [&](const SeekPoint& point) {
    if (point.mcu % spacing) return;
    Store<uint32_t>(at, point.bit);
    for (int c = 0; c < header->num_components; ++c) Store(at + 4 + 2 * c, point.dc[c]);
    at += PointSize(*header);
  };
  Arena arena;
  if (!Survey(*header, *lanes, header->num_mcus(), /*stride=*/1, keep, arena)) return {};
  return SeekIndex::Seal(*header, spacing, points);
}

}  // namespace tfpicpac::jpeg
