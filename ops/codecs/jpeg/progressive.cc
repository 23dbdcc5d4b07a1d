#include "ops/codecs/jpeg/progressive.h"

#include <algorithm>

#include "ops/codecs/jpeg/scan_reader.h"
#include "ops/codecs/jpeg/stuffing.h"
#include "ops/common/simd.h"

namespace tfpicpac::jpeg {
namespace {

template <typename T>
T* Zeros(Arena& arena, size_t count) {
  return static_cast<T*>(std::memset(arena.Allocate<T>(count), 0, count * sizeof(T)));
}

// What the scans so far have said of one component's blocks.
struct Coefficients {
  Coefficients() = default;
  Coefficients(const Header& header, const Component& component, Rect mcus, Arena& arena)
      : wanted{mcus.x0 * component.blocks_x, mcus.y0 * component.blocks_y, mcus.x1 * component.blocks_x,
               mcus.y1 * component.blocks_y},
        columns(DivideUp(header.width, 8 * component.sub_x)),
        rows(std::min(DivideUp(header.height, 8 * component.sub_y), wanted.y1)),
        values(Zeros<int16_t>(arena, size_t{kBlockSize} * wanted.width() * wanted.height())),
        histories(Zeros<uint64_t>(arena, size_t(columns) * rows)) {}

  // Null unless the block is wanted.
  int16_t* At(int x, int y) const {
    if (x < wanted.x0 || x >= wanted.x1 || y < wanted.y0) return nullptr;
    return values + (size_t(y - wanted.y0) * wanted.width() + x - wanted.x0) * kBlockSize;
  }

  Rect wanted;
  int columns,
      rows;  // that are read in a scan of this component alone, which has no blocks outside the image
  int16_t* values;
  uint64_t* histories;
};

// The parts of a scan that restart markers separate, without stuffing.
class Intervals {
 public:
  Intervals(const Scan& scan, uint8_t* buffer)
      : length_(scan.restart_interval),
        buffer_(buffer),
        next_(Data(scan.data)),
        end_(next_ + scan.data.size()) {}

  // Returns false if the MCU before ran out of data, or a restart marker is wrong.
  bool StartMcu(ScanReader& reader) {
    if (started_ > 0) {
      if (reader.is_past_end()) return false;
      if (length_ == 0 || --left_ > 0) return true;
      if (next_ == end_ || next_[1] != 0xD0 + (started_ - 1) % 8) return false;
      next_ += 2;
    }
    uint8_t* filled = buffer_;
    const uint8_t* next = next_;  // a copy, so that this object can stay in registers
    Unstuff(next, end_, filled);
    reader.Start(buffer_, filled);
    next_ = next, left_ = length_, ++started_;
    return true;
  }

 private:
  const int length_;
  uint8_t* const buffer_;
  const uint8_t *next_, *const end_;
  int started_ = 0, left_ = 0;
};

class ScanDecoder {
 public:
  ScanDecoder(const Header& header, Rect mcus, Arena& arena) : header_(header), mcus_(mcus) {
    for (int c = 0; c < header.num_components; ++c) planes_[c] = {header, header.components[c], mcus, arena};
    size_t longest = 0;
    for (const Scan& scan : header.scans) longest = std::max(longest, scan.data.size());
    buffer_ = Zeros<uint8_t>(arena, longest + ScanReader::kSlack);
  }

  bool Read(const Scan& scan) {
    const bool is_dc = scan.first == 0;
    for (int i = 0; i < scan.count && !(is_dc && scan.refines); ++i) {
      if (!tables_[i].Define(scan.tables[i], is_dc)) return false;
    }
    bool is_sound;
    Vectorized([&] {
      is_sound = is_dc ? ReadDcs(scan) : scan.refines ? ReadBands<true>(scan) : ReadBands<false>(scan);
    });
    return is_sound;
  }

  void Deliver(Detail detail, BlockSink& sink, Arena& arena) const {
    constexpr int kChunk = 8;  // MCUs
    // Coefficients that are not kept go to the slot of the DC, which comes last.
    uint8_t slots[kMaxComponents][kBlockSize];
    for (int c = 0; c < header_.num_components; ++c) {
      for (int i = 0; i < kBlockSize; ++i) slots[c][i] = std::max(detail[c].SlotAt(i), 0);
    }
    int16_t* const blocks = Zeros<int16_t>(arena, kChunk * header_.mcu_blocks * kBlockSize);
    for (int y = mcus_.y0; y < mcus_.y1; ++y) {
      for (int left = mcus_.x0; left < mcus_.x1; left += kChunk) {
        const int count = std::min(kChunk, mcus_.x1 - left);
        sink.Expect(left, y, count);
        int16_t* to = blocks;
        for (int x = left; x < left + count; ++x) {
          for (int c = 0; c < header_.num_components; ++c) {
            ForEachBlock(header_.components[c], x, y, [&](int column, int row) {
              const int16_t* const from = planes_[c].At(column, row);
#pragma GCC unroll 16
              for (int i = kBlockSize - 1; i >= 0; --i) to[slots[c][i]] = from[i];
              to += kBlockSize;
            });
          }
        }
        sink.Take(left, y, count, blocks);
      }
    }
  }

 private:
  template <typename Visitor>
  static void ForEachBlock(const Component& component, int mcu_x, int mcu_y, Visitor visit) {
    for (int y = 0; y < component.blocks_y; ++y) {
      for (int x = 0; x < component.blocks_x; ++x)
        visit(mcu_x * component.blocks_x + x, mcu_y * component.blocks_y + y);
    }
  }

  // Calls `read(reader, x, y)` for each MCU. In a scan of one component, that is one block.
  template <typename Read>
  bool ForEachMcu(const Scan& scan, Read read) {
    const Coefficients& plane = planes_[scan.components[0]];
    const int columns = scan.count == 1 ? plane.columns : header_.mcus_x;
    const int rows = scan.count == 1 ? plane.rows : mcus_.y1;
    ScanReader reader(scan);
    Intervals intervals(scan, buffer_);
    for (int y = 0; y < rows; ++y) {
      for (int x = 0; x < columns; ++x) {
        if (!intervals.StartMcu(reader) || !read(reader, x, y)) return false;
      }
    }
    return !reader.is_past_end();
  }

  bool ReadDcs(const Scan& scan) {
    return ForEachMcu(scan, [&](ScanReader& reader, int x, int y) {
      bool is_sound = true;
      for (int i = 0; i < scan.count; ++i) {
        const int c = scan.components[i];
        ForEachBlock(scan.count == 1 ? Component() : header_.components[c], x, y, [&](int column, int row) {
          int16_t* const block = planes_[c].At(column, row);
          if (scan.refines) return reader.RefineDc(block ? block : unwanted_);
          is_sound &= reader.ReadDc(tables_[i], c, block ? block : unwanted_);
        });
      }
      return is_sound;
    });
  }

  template <bool kRefines>
  bool ReadBands(const Scan& scan) {
    const Coefficients plane = planes_[scan.components[0]];
    return ForEachMcu(scan, [&](ScanReader& reader, int x, int y) {
      uint64_t& history = plane.histories[size_t(y) * plane.columns + x];
      int16_t* const block = plane.At(x, y);
      return kRefines ? reader.RefineBand(tables_[0], history, block ? block : unwanted_, block != nullptr)
                      : reader.ReadBand(tables_[0], history, block ? block : unwanted_);
    });
  }

  const Header& header_;
  const Rect mcus_;
  Coefficients planes_[kMaxComponents];
  SymbolTable tables_[kMaxComponents];
  uint8_t* buffer_;
  int16_t unwanted_[kBlockSize] = {};
};

}  // namespace

bool DecodeScans(const Header& header, Rect mcus, Detail detail, BlockSink& sink, Arena& arena) {
  ScanDecoder decoder(header, mcus, arena);
  for (const Scan& scan : header.scans) {
    const Kept kept = detail[scan.components[0]];
    const bool is_needed = scan.first == 0 || kept.width > 1 || kept.height > 1;
    if (is_needed && !decoder.Read(scan)) return false;
  }
  decoder.Deliver(detail, sink, arena);
  return true;
}

}  // namespace tfpicpac::jpeg
