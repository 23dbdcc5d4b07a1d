#include "ops/codecs/deflate/lanes.h"

#include <algorithm>
#include <memory>

#include "ops/codecs/deflate/inflate.h"
#include "ops/common/simd.h"

namespace tfpicpac::deflate {
namespace {

constexpr uint64_t kEmptyWindow = uint64_t{1} << 63;

// In bits. A lane reads this far into the next one's share, by when that one is nearly always in step.
constexpr size_t kOverlap = 640;
constexpr size_t kShortestShare = 2048;

// The longest code, and a distance's extra bits.
constexpr int kLongestSymbol = kLongestCode + 13;

}  // namespace

Lanes& Lanes::For(Bytes stream) {
  thread_local const std::unique_ptr<Lanes> lanes(new Lanes);
  lanes->stream_ = Data(stream);
  lanes->stream_bits_ = lanes->block_bits_ = stream.size() * 8;
  lanes->longest_share_ = 2 * kShortestShare;
  return *lanes;
}

// A 1 follows a window's bits, so its leading zeros count those that have been used.
inline uint64_t Lanes::Refill(int lane, uint64_t window) {
  return BitsAt(stream_, bits_[lane] += __builtin_clzll(window)) | kEmptyWindow;
}

// A lane that has stopped reads on, so that the loop need not know of it.
inline void Lanes::End(int lane, int count, Token stop) {
  Reading& reading = readings_[lane];
  if (reading.stop) return;
  reading.end_bit = bits_[lane];
  reading.count = count;
  reading.stop = stop;
}

template <int kLane>
[[gnu::always_inline]] inline void Lanes::ReadSymbol(size_t step, uint64_t& window, size_t& table) {
  Step found = tables_.steps[table + window % kKeys];
  if (__builtin_expect(Token(found) != 0, 1)) {
    windows_[kLane][step] = window;
    window >>= found % 64;
  } else {
    windows_[kLane][step] = window = Refill(kLane, window);
    found = tables_.steps[(found >> 16) + window / kKeys % kSubtableKeys];
    if (found & kStops) End(kLane, step, found);
    window = Refill(kLane, window >> found % 64);
  }
  tokens_[kLane][step] = found;
  table = found >> 16;
  asm(""
      : "+r"(window), "+r"(table)
      :
      : "memory");  // or the compiler mixes the lanes, and runs out of registers
}

template <int... kLanes>
[[gnu::always_inline]] inline void Lanes::ReadChunk(size_t first_step) {
  static_assert(kChunkSteps * kLongestSymbol / 8 + 16 <= kSlack);
  uint64_t windows[] = {(void(kLanes), kEmptyWindow)...};
  size_t tables[] = {next_tables_[kLanes]...};
  size_t step = first_step;
  do {
    ((windows[kLanes] = Refill(kLanes, windows[kLanes])), ...);
    (ReadSymbol<kLanes>(step, windows[kLanes], tables[kLanes]), ...);
    (ReadSymbol<kLanes>(step + 1, windows[kLanes], tables[kLanes]), ...);
    (ReadSymbol<kLanes>(step + 2, windows[kLanes], tables[kLanes]), ...);
    step += 3;
    asm("" : "+r"(step));  // or it keeps several multiples
  } while (step != first_step + kChunkSteps);
  ((bits_[kLanes] += __builtin_clzll(windows[kLanes]), next_tables_[kLanes] = tables[kLanes]), ...);
}

// Starts the lanes `share` bits apart, and runs them until each that may be of use has reached the next.
void Lanes::ReadRound(size_t bit, size_t share) {
  for (int lane = 0; lane < kCount; ++lane) {
    bits_[lane] = std::min(bit + lane * share, stream_bits_);
    next_tables_[lane] = kLiteralTable;
    readings_[lane] = {bits_[lane], 0, 0, 0};
  }
  int steps = 0;
  for (bool behind = true; behind && steps < kMostTokens;) {
    static_assert(kCount == 4 && kMostTokens % kChunkSteps == 0);
    Vectorized([this, steps] { ReadChunk<0, 1, 2, 3>(steps); });
    steps += kChunkSteps;
    behind = false;
    for (int lane = kCount - 1; lane >= 0; --lane) {
      if (bits_[lane] > stream_bits_) {
        End(lane, steps, kStops);
        bits_[lane] = 0;
      }
      const bool short_of_next = lane + 1 < kCount && bits_[lane] < readings_[lane + 1].first_bit + kOverlap;
      behind = !readings_[lane].stop && (behind || short_of_next);
    }
  }
  for (int lane = 0; lane < kCount; ++lane) {
    End(lane, steps, 0);
    Reading& reading = readings_[lane];
    const bool in_match = reading.count > 0 && tokens_[lane][reading.count - 1] & kIsLength;
    if (in_match) reading.end_bit -= BitsIn(tokens_[lane][--reading.count]);
  }
}

// Returns which of a lane's literals and lengths starts at `bit`, or -1.
int Lanes::Meet(int lane, size_t bit) const {
  const Token* const tokens = tokens_[lane];
  int next = 0;
  size_t at = readings_[lane].first_bit;
  while (at < bit && next < readings_[lane].count) at += BitsIn(tokens[next++]);
  return at == bit && !(next > 0 && tokens[next - 1] & kIsLength) ? next : -1;
}

bool Lanes::InflateBlock(size_t& bit, Output& output) {
  const size_t start = bit, expected_end = std::min(start + block_bits_, stream_bits_);
  while (true) {
    // What is read past the end of the block is wasted, so rounds are short near where it should be.
    const size_t left = bit < expected_end ? expected_end - bit : bit - expected_end;
    ReadRound(bit, std::min(std::max(left / kCount, kShortestShare), longest_share_));
    const Reading& first = readings_[0];
    if (first.count >= kChunkSteps) {
      longest_share_ = (first.end_bit - first.first_bit) * (kMostTokens * 3 / 4) / first.count;
    }
    for (int lane = 0; lane < kCount; ++lane) {
      const Reading& reading = readings_[lane];
      const int met = Meet(lane, bit);
      if (met < 0) break;
      bit = reading.end_bit + BitsIn(reading.stop);
      if (bit > stream_bits_) return false;
      if (!Expand({tokens_[lane] + met, windows_[lane] + met, reading.count - met}, output)) return false;
      if (output.overflowed()) return true;
      if (reading.stop) {
        block_bits_ = bit - start;
        return ValueIn(reading.stop) == 1;
      }
    }
  }
}

}  // namespace tfpicpac::deflate
