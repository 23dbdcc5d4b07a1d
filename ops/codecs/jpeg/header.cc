#include "ops/codecs/jpeg/header.h"

#include <numeric>

namespace tfpicpac::jpeg {
namespace {

enum Marker : uint8_t {
  kBaselineFrame = 0xC0,
  kExtendedFrame = 0xC1,
  kHuffmanTables = 0xC4,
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

class Parser {
 public:
  std::optional<Header> Parse(Bytes file) {
    if (file.substr(0, 2) != "\xFF\xD8") return std::nullopt;
    file.remove_prefix(2);
    while (file.size() >= 4 && Data(file)[0] == 0xFF) {
      const uint8_t marker = Data(file)[1];
      if (marker == 0xFF) {  // a fill byte
        file.remove_prefix(1);
        continue;
      }
      const size_t length = BigEndian16(Data(file) + 2);
      if (length < 2 || length > file.size() - 2) break;
      const Bytes body = file.substr(4, length - 2);
      file.remove_prefix(length + 2);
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
      case kBaselineFrame:
      case kExtendedFrame:
        return ReadFrame(body);
      case kHuffmanTables:
        return ReadHuffmanTables(body);
      case kQuantizers:
        return ReadQuantizers(body);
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
  bool jfif_ = false;
  std::optional<uint8_t> adobe_transform_;
};

}  // namespace

std::optional<Header> ParseHeader(Bytes file) { return Parser().Parse(file); }

}  // namespace tfpicpac::jpeg
