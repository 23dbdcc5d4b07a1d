#include "ops/codecs/jpeg/header.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tfpicpac::jpeg {
namespace {

enum Marker : uint8_t {
  kBaselineFrame = 0xC0,
  kExtendedFrame = 0xC1,
  kProgressiveFrame = 0xC2,
  kHuffmanTables = 0xC4,
  kFirstRestart = 0xD0,
  kEnd = 0xD9,
  kScan = 0xDA,
  kQuantizers = 0xDB,
  kRestartInterval = 0xDD,
  kJfif = 0xE0,
  kAdobe = 0xEE,
  kLastApplication = 0xEF,
  kComment = 0xFE,
};

constexpr int kMaxSide = 65500;    // libjpeg's limit
constexpr int kMaxMcuBlocks = 10;  // the standard's

int BigEndian16(const uint8_t* at) { return at[0] << 8 | at[1]; }

// The size of the coded data that `rest` starts with, or npos if no marker ends it.
size_t CodedSize(Bytes rest) {
  for (size_t at = rest.find('\xFF'); at < rest.size() - 1; at = rest.find('\xFF', at + 2)) {
    const uint8_t next = rest[at + 1];
    if (next != 0 && (next & ~7) != kFirstRestart) return at;
  }
  return Bytes::npos;
}

class Parser {
 public:
  std::optional<Header> Parse(Bytes file) {
    if (file.substr(0, 2) != "\xFF\xD8") return std::nullopt;
    file.remove_prefix(2);
    while (file.size() >= 2 && Data(file)[0] == 0xFF) {
      const uint8_t marker = Data(file)[1];
      if (marker == 0xFF) {  // a fill byte
        file.remove_prefix(1);
        continue;
      }
      if (marker == kEnd && IsProgressionComplete()) return std::move(header_);
      if (file.size() < 4) break;
      const size_t length = BigEndian16(Data(file) + 2);
      if (length < 2 || length > file.size() - 2) break;
      const Bytes body = file.substr(4, length - 2);
      file.remove_prefix(length + 2);
      if (marker == kScan && progressive_) {
        if (!IsGreyOrYCbCr() || !ReadProgressiveScan(body, file)) break;
        continue;
      }
      if (marker == kScan) {
        if (!ReadScan(body) || !IsGreyOrYCbCr() || !FindScanData(file)) break;
        return header_;
      }
      if (!ReadSegment(marker, body)) break;
    }
    return std::nullopt;
  }

 private:
  bool ReadSegment(uint8_t marker, Bytes body) {
    switch (marker) {
      case kProgressiveFrame:
        progressive_ = true;
        std::fill_n(low_bits_[0], sizeof low_bits_, kUnread);
        [[fallthrough]];
      case kBaselineFrame:
      case kExtendedFrame:
        return ReadFrame(body);
      case kHuffmanTables:
        return ReadHuffmanTables(body);
      case kQuantizers:
        return header_.scans.empty() && ReadQuantizers(body);
      case kRestartInterval:
        if (body.size() != 2) return false;
        header_.restart_interval = BigEndian16(Data(body));
        return true;
      case kJfif:
        jfif_ |= body.size() >= 14 && body.substr(0, 5) == Bytes("JFIF", 5);
        return true;
      case kAdobe:
        if (body.size() >= 12 && body.substr(0, 5) == "Adobe") adobe_transform_ = Data(body)[11];
        return true;
      default:
        return marker == kComment || (marker > kJfif && marker <= kLastApplication);
    }
  }

  bool ReadFrame(Bytes body) {
    const uint8_t* at = Data(body);
    if (header_.num_components || body.size() < 6 || at[0] != 8) return false;
    header_.height = BigEndian16(at + 1);
    header_.width = BigEndian16(at + 3);
    const int count = header_.num_components = at[5];
    if ((count != 1 && count != 3) || body.size() != 6u + 3 * count) return false;
    if (!header_.width || !header_.height || header_.width > kMaxSide || header_.height > kMaxSide)
      return false;

    const Component& luma = header_.components[0];
    for (int c = 0; c < count; ++c) {
      const uint8_t* fields = at + 6 + 3 * c;
      const int across = fields[1] >> 4, down = fields[1] & 15;
      ids_[c] = fields[0];
      quantizer_of_[c] = fields[2];
      if (across < 1 || across > 4 || down < 1 || down > 4 || fields[2] >= kMaxTables) return false;
      Component& component = header_.components[c];
      if (count > 1) {  // a lone component is coded block by block, whatever its sampling factors say
        if (across > 2 || down > 2) return false;
        component.blocks_x = across;
        component.blocks_y = down;
        if (across > luma.blocks_x || down > luma.blocks_y) return false;
        component.sub_x = luma.blocks_x / across;
        component.sub_y = luma.blocks_y / down;
      }
      component.first_block = header_.mcu_blocks;
      header_.mcu_blocks += component.blocks_x * component.blocks_y;
    }
    header_.mcu_width = 8 * luma.blocks_x;
    header_.mcu_height = 8 * luma.blocks_y;
    header_.mcus_x = DivideUp(header_.width, header_.mcu_width);
    header_.mcus_y = DivideUp(header_.height, header_.mcu_height);
    const bool chroma_alike = count == 1 || at[10] == at[13];
    return chroma_alike && header_.mcu_blocks <= kMaxMcuBlocks;
  }

  bool ReadHuffmanTables(Bytes body) {
    while (body.size() >= 17) {
      const uint8_t* at = Data(body);
      const int kind = at[0] >> 4, id = at[0] & 15;
      const size_t symbols = std::accumulate(at + 1, at + 17, 0);
      if (kind > 1 || id >= kMaxTables || symbols > 256 || body.size() < 17 + symbols) return false;
      (kind ? header_.ac_tables : header_.dc_tables)[id] = body.substr(1, 16 + symbols);
      body.remove_prefix(17 + symbols);
    }
    return body.empty();
  }

  bool ReadQuantizers(Bytes body) {
    while (!body.empty()) {
      const int wide = Data(body)[0] >> 4, id = Data(body)[0] & 15;
      const size_t size = wide ? 128 : 64;
      if (id >= kMaxTables || body.size() < 1 + size) return false;
      quantizers_[id] = body.substr(1, size);
      body.remove_prefix(1 + size);
    }
    return true;
  }

  bool ReadScan(Bytes body) {
    const uint8_t* at = Data(body);
    const int count = header_.num_components;
    if (!count || body.size() != 4u + 2 * count || at[0] != count) return false;
    if (count > 1 && (ids_[0] == ids_[1] || ids_[0] == ids_[2] || ids_[1] == ids_[2])) return false;
    for (int c = 0; c < count; ++c) {
      Component& component = header_.components[c];
      component.dc_table = at[2 + 2 * c] >> 4;
      component.ac_table = at[2 + 2 * c] & 15;
      component.quantizer = quantizers_[quantizer_of_[c]];
      if (at[1 + 2 * c] != ids_[c] || component.quantizer.empty()) return false;
      if (component.dc_table >= kMaxTables || header_.dc_tables[component.dc_table].empty()) return false;
      if (component.ac_table >= kMaxTables || header_.ac_tables[component.ac_table].empty()) return false;
    }
    return true;  // the last three bytes mean something only in progressive files
  }

  // Takes the scan's data from `rest`.
  bool ReadProgressiveScan(Bytes body, Bytes& rest) {
    const uint8_t* at = Data(body);
    const size_t size = CodedSize(rest);
    if (body.size() < 6 || at[0] > header_.num_components || body.size() != 4u + 2 * at[0]) return false;
    if (size == Bytes::npos || header_.scans.size() == kMaxScans) return false;
    Scan& scan = header_.scans.emplace_back();
    scan.count = at[0];
    const uint8_t* band = at + 1 + 2 * scan.count;
    const int high_bit = band[2] >> 4;
    scan.first = band[0], scan.last = band[1], scan.low_bit = band[2] & 15, scan.refines = high_bit > 0;
    scan.restart_interval = header_.restart_interval;
    scan.data = rest.substr(0, size);
    rest.remove_prefix(size);
    const bool is_dc = scan.first == 0;
    if (is_dc ? scan.last != 0 : scan.count > 1 || scan.last < scan.first || scan.last > 63) return false;
    if (scan.low_bit > 13 || (scan.refines && scan.low_bit != high_bit - 1)) return false;

    for (int i = 0; i < scan.count; ++i) {
      const int c = scan.components[i] = std::find(ids_, ids_ + header_.num_components, at[1 + 2 * i]) - ids_;
      const int table = is_dc ? at[2 + 2 * i] >> 4 : at[2 + 2 * i] & 15;
      if (c == header_.num_components || (i > 0 && c <= scan.components[i - 1]) || table >= kMaxTables)
        return false;
      scan.tables[i] = (is_dc ? header_.dc_tables : header_.ac_tables)[table];
      header_.components[c].quantizer = quantizers_[quantizer_of_[c]];
      if (header_.components[c].quantizer.empty() || (scan.tables[i].empty() && !(is_dc && scan.refines)))
        return false;
      for (int k = scan.first; k <= scan.last; ++k) {
        if (std::exchange(low_bits_[c][k], scan.low_bit) != (scan.refines ? high_bit : kUnread)) return false;
      }
    }
    return true;
  }

  bool IsProgressionComplete() const {
    const int count = header_.num_components;
    const auto is_complete = [](const auto& bits) { return std::count(bits, bits + 64, 0) == 64; };
    size_t coded = 0;
    for (const Scan& scan : header_.scans) coded += scan.data.size();
    // A block takes at least a bit, which bounds what a small file can make us allocate.
    return progressive_ && std::all_of(low_bits_, low_bits_ + count, is_complete) &&
           size_t(header_.num_mcus()) * header_.mcu_blocks <= coded * 8;
  }

  // The standard does not say what the components are. These are the conventions that libjpeg follows.
  bool IsGreyOrYCbCr() const {
    if (header_.num_components == 1 || jfif_) return true;
    if (adobe_transform_) return *adobe_transform_ == 1;
    return ids_[0] != 'R' || ids_[1] != 'G' || ids_[2] != 'B';
  }

  // Looking for the end finds a cut-off file at once, whichever part of it is asked for.
  bool FindScanData(Bytes rest) {
    const size_t end = rest.rfind("\xFF\xD9");
    if (end == Bytes::npos) return false;
    header_.scan = rest.substr(0, end + 2);
    // A block takes at least two bits, which bounds what a small file can make us allocate.
    return static_cast<size_t>(header_.num_mcus()) * header_.mcu_blocks <= end * 4;
  }

  Header header_;
  Bytes quantizers_[kMaxTables];
  uint8_t ids_[kMaxComponents] = {}, quantizer_of_[kMaxComponents] = {};
  bool jfif_ = false, progressive_ = false;
  static constexpr uint8_t kUnread = 255;
  uint8_t low_bits_[kMaxComponents][64];  // how far the scans have brought each coefficient
  std::optional<uint8_t> adobe_transform_;
};

}  // namespace

std::optional<Header> ParseAnyHeader(Bytes file) { return Parser().Parse(file); }

std::optional<Header> ParseHeader(Bytes file) {
  std::optional<Header> header = ParseAnyHeader(file);
  if (header && !header->scans.empty()) header.reset();
  return header;
}

}  // namespace tfpicpac::jpeg
