// Reads the symbols of a block in several places at once.
//
// Each symbol's length must be known before the next can be read, so one reader mostly waits. Here the first
// lane starts at a known symbol and the others at guessed bits further on. Huffman codes soon fall into step,
// so a lane is right from wherever the one before it ends on one of its symbols. Otherwise it and the later
// ones are dropped.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/codecs/deflate/codes.h"
#include "ops/common/bytes.h"

namespace tfpicpac::deflate {

// At least 57 bits of a stream, from `bit` on.
inline uint64_t BitsAt(const uint8_t* stream, size_t bit) {
  return Load<uint64_t>(stream + bit / 8) >> bit % 8;
}

class Lanes {
 public:
  // The calling thread's lanes, for a new stream.
  static Lanes& For(Bytes stream);

  Tables& tables() { return tables_; }

  // Inflates the symbols from `bit` on, and moves it past the block unless the output overflows first.
  // Returns false on damage.
  bool InflateBlock(size_t& bit, Output& output);

 private:
  static constexpr int kCount = 4;        // two registers each are all that x86-64 has to spare
  static constexpr int kChunkSteps = 48;  // between two checks of where the lanes are
  static constexpr int kSpacing = kMostTokens + 96;

  // What a lane has read in a round.
  struct Reading {
    size_t first_bit, end_bit;
    int count;
    Token stop;  // the token at end_bit if it has kStops, and otherwise 0
  };

  void ReadRound(size_t bit, size_t share);
  template <int... kLanes>
  void ReadChunk(size_t first_step);
  template <int kLane>
  void ReadSymbol(size_t step, uint64_t& window, size_t& table);
  uint64_t Refill(int lane, uint64_t window);
  void End(int lane, int count, Token stop);
  int Meet(int lane, size_t bit) const;

  // Everything that the loop touches is in this one object, so that one register addresses it all.
  Tables tables_;
  const uint8_t* stream_;
  size_t bits_[kCount], next_tables_[kCount];
  Reading readings_[kCount];
  Token tokens_[kCount][kSpacing] = {};
  uint32_t windows_[kCount][kSpacing];

  size_t stream_bits_;
  // The last block and the last round say how far apart to start the lanes.
  size_t block_bits_, longest_share_;
};

}  // namespace tfpicpac::deflate
