// The inner loop of entropy decoding.
//
// Each symbol's length must be known before the next can be read, so one stream leaves the processor waiting
// on loads most of the time. Lanes decode several streams in turn, and the waits overlap. That works only
// without mispredicted branches, so DC, AC and end of block are all the same step of a state machine, which
// runs through a chunk of several MCUs before it stops.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/jpeg/block.h"
#include "ops/jpeg/header.h"
#include "ops/jpeg/huffman.h"

namespace tfpicpac::jpeg {

struct BitPointer {
  const uint8_t* byte;
  int bit;  // 0-7, from the most significant
};

// One bit for each component whose AC coefficients are wanted. The others are skimmed, which is faster.
using Detail = unsigned;

class Lanes {
 public:
  static constexpr int kCount = 5;  // two registers each are all that x86-64 has to spare
  static constexpr int kChunkBlocks = 12;
  // A chunk reads at most this many bytes, whatever they are, so the loop needs no bounds check.
  static constexpr size_t kMaxChunkBytes = kChunkBlocks * kBlockSize * 4 + 16;

  // The calling thread's lanes, idle and with zeroed blocks; null if a Huffman table is invalid. They keep
  // their tables from one image to the next, since most files of a data set have the same ones.
  static Lanes* For(const Header& header, Detail detail);

  int chunk_mcus() const { return chunk_mcus_; }

  // Sets a lane to decode `mcus` MCUs, at most chunk_mcus(), from bytes without stuffing; with `skim`, only
  // their DC coefficients. Returns where the blocks will be, with DC as differences. Only coefficients that
  // the file codes are written, so the caller zeroes the blocks after use.
  int16_t* Start(int lane, BitPointer from, int mcus, bool skim);
  void Idle(int lane);

  // Runs until a lane finishes its chunk, and returns that lane, or -1 at an invalid code. Some lane must be
  // busy; with `alone`, that is lane 0 and no other.
  int Run(bool alone);

  BitPointer position(int lane) const;

 private:
  // Where a lane is in its chunk. State kStatesPerBlock * b + p means that it has just written zigzag
  // position p of block b. From 63 on, the block is over, so a run needs no clamping and can write nowhere
  // else.
  struct State {
    // The first of the steps to look the next symbol up in. Its low six bits are also the shift that turns
    // the window into that table's key, so tables can differ in size at no cost.
    uint16_t table;
    uint16_t slot;  // where the coefficient that led here goes
    uint32_t next;  // the state after a run of 0
  };
  static constexpr int kStatesPerBlock = 128;
  static constexpr int kStartState = kStatesPerBlock - 1;  // no run reaches it: it stands for "before the DC"
  static constexpr int kProgramStates = kChunkBlocks * kStatesPerBlock;
  static constexpr int kIdleState = 2 * kProgramStates;
  static constexpr int kUnusedSlot = kChunkBlocks * kBlockSize;

  // The tables that a chunk uses must share the level 1 cache with its states and blocks.
  static constexpr int kDcKeyBits = 8, kAcKeyBits = 11;
  static constexpr int kStopTable = 63, kIdleTable = 127;  // two steps each
  static constexpr int kDcSpace = (1 << kDcKeyBits) + 64, kAcSpace = (1 << kAcKeyBits) + 64;
  static constexpr int DcTable(int id) { return 192 + id * kDcSpace + 64 - kDcKeyBits; }
  static constexpr int AcTable(int id) {
    return 192 + kMaxTables * kDcSpace + id * kAcSpace + 64 - kAcKeyBits;
  }
  static constexpr int SkimTable(int id) { return AcTable(kMaxTables + id); }
  static constexpr int kSteps = 192 + kMaxTables * (kDcSpace + 2 * kAcSpace);

  // What a block of the MCU is decoded with.
  struct BlockCodes {
    uint8_t component, dc, ac;
  };

  Lanes();
  bool LoadCodes(const Header& header);
  void LoadLayout(const Header& header);
  void Prepare(int program, Detail detail);
  void Seek(int lane, const uint8_t* byte, int bits);
  bool StepSlowly(int lane);
  template <int kLane>
  bool StepQuickly(uint64_t& window, size_t& state);
  template <int... kLanes>
  int StepAllQuickly();

  // Everything that the loop touches is in this one object, so that one register addresses it all.
  const uint8_t* bytes_[kCount];
  // The bits from bytes_ on, less those used. A 1 follows them, so the trailing zeros count the used bits.
  uint64_t windows_[kCount];
  size_t current_[kCount];
  alignas(64) int16_t blocks_[kCount][kUnusedSlot + 32];
  State states_[kIdleState + 1];  // two programs: for the image's Detail, and for skimming
  Step steps_[kSteps] = {};

  HuffmanCode dc_codes_[kMaxTables], ac_codes_[kMaxTables];
  bool has_skim_table_[kMaxTables] = {};
  BlockCodes layout_[kChunkBlocks] = {};
  int mcu_blocks_ = 0, chunk_mcus_ = 0;
  static constexpr Detail kNoProgram = ~0u;
  Detail programs_[2] = {kNoProgram, kNoProgram};
  bool ready_to_skim_ = false;
};

}  // namespace tfpicpac::jpeg
