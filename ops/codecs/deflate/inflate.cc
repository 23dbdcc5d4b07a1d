// A stream's blocks, and their headers.
#include "ops/codecs/deflate/inflate.h"

#include <algorithm>
#include <utility>

#include "ops/codecs/deflate/lanes.h"
#include "ops/codecs/formats.h"

namespace tfpicpac::deflate {
namespace {

class Inflater {
 public:
  Inflater(Bytes stream, uint8_t* to, size_t size)
      : stream_(stream), lanes_(Lanes::For(stream)), output_{to, to, to + size} {}

  // Goes on until the stream ends or the output overflows. Returns false on damage.
  bool Run() {
    for (bool is_last = false; !is_last && !output_.overflowed();) {
      is_last = Take(1);
      const int type = Take(2);
      const bool is_sound = type == 0 ? CopyStoredBlock()
                                      : (type == 1 ? UseFixedCodes() : type == 2 && ReadCodes()) &&
                                            !is_past_end() && lanes_.InflateBlock(bit_, output_);
      if (!is_sound) return false;
    }
    return true;
  }

  size_t bytes_read() const { return (bit_ + 7) / 8; }
  size_t bytes_written() const { return output_.next - output_.begin; }

 private:
  bool is_past_end() const { return bytes_read() > stream_.size(); }

  unsigned Take(int count) {
    const uint64_t window = BitsAt(Data(stream_), bit_);
    bit_ += count;
    return window % (1 << count);
  }

  bool CopyStoredBlock() {
    bit_ = bytes_read() * 8;
    const size_t size = Take(16), complement = Take(16);
    if ((size ^ complement) != 0xFFFF || bytes_read() + size > stream_.size()) return false;
    const size_t room = output_.end + 1 - output_.next;
    output_.next = std::copy_n(Data(stream_) + bytes_read(), std::min(size, room), output_.next);
    bit_ += size * 8;
    return true;
  }

  bool UseFixedCodes() {
    if (std::exchange(has_fixed_codes_, true)) return true;
    uint8_t lengths[kMostLiterals + kMostDistances];
    for (int i = 0; i < kMostLiterals; ++i) lengths[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : 8;
    std::fill_n(lengths + kMostLiterals, kMostDistances, 5);
    return lanes_.tables().Define(lengths, kMostLiterals, kMostDistances);
  }

  // The lengths of a block's codes come in runs, under a third code.
  bool ReadCodes() {
    constexpr uint8_t kOrder[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    constexpr int kLongestRun = 138;
    has_fixed_codes_ = false;
    const size_t literal_count = 257 + Take(5), distance_count = 1 + Take(5), listed = 4 + Take(4);
    if (literal_count > kEndOfBlock + 1 + kLengths.size() || distance_count > kDistances.size()) return false;
    uint8_t lengths[kMostLiterals + kDistances.size() + kLongestRun] = {};
    for (size_t i = 0; i < listed; ++i) lengths[kOrder[i]] = Take(3);
    HeaderTable table;
    if (!table.Define(lengths)) return false;

    size_t count = 0;
    while (count < literal_count + distance_count) {
      const Token token = table.tokens[BitsAt(Data(stream_), bit_) % std::size(table.tokens)];
      const int symbol = ValueIn(token);
      if (token == 0 || is_past_end() || (symbol == 16 && count == 0)) return false;
      bit_ += BitsIn(token);
      if (symbol < 16) {
        lengths[count++] = symbol;
        continue;
      }
      const int run = symbol == 16 ? 3 + Take(2) : symbol == 17 ? 3 + Take(3) : 11 + Take(7);
      std::fill_n(lengths + count, run, symbol == 16 ? lengths[count - 1] : 0);
      count += run;
    }
    return count == literal_count + distance_count && lengths[kEndOfBlock] != 0 &&
           lanes_.tables().Define(lengths, literal_count, distance_count);
  }

  const Bytes stream_;
  Lanes& lanes_;
  Output output_;
  size_t bit_ = 0;
  bool has_fixed_codes_ = false;
};

}  // namespace

bool HasZlibHeader(Bytes stream) {
  return stream.size() >= kZlibHeaderSize && (LoadBig16(stream.data()) & 0x8F20) == 0x0800 &&
         LoadBig16(stream.data()) % 31 == 0;
}

bool InflateStart(Bytes stream, uint8_t* to, size_t size) {
  Inflater inflater(stream, to, size);
  return inflater.Run() && inflater.bytes_written() >= size;
}

std::optional<size_t> InflateAll(Bytes stream, uint8_t* to, size_t size) {
  Inflater inflater(stream, to, size);
  if (!inflater.Run() || inflater.bytes_written() != size) return std::nullopt;
  return inflater.bytes_read();
}

}  // namespace tfpicpac::deflate
