// The inner loop of entropy decoding.
//
// Each symbol's length must be known before the next can be read, so one stream leaves the processor waiting
// on loads most of the time. Lanes decode several streams in turn, and the waits overlap. That works only
// without mispredicted branches, so DC, AC and end of block are all the same step of a state machine, which
// runs through a chunk of several MCUs before it stops.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "ops/codecs/jpeg/block.h"
#include "ops/codecs/jpeg/header.h"
#include "ops/codecs/jpeg/huffman.h"

namespace tfpicpac::jpeg {

struct BitPointer {
  const uint8_t* byte;
  int bit;  // 0-7, from the most significant
};

using DcValues = std::array<int16_t, kMaxComponents>;

// A coefficient on its way to memory, in element 0. It waits in a vector register, since the others are
// taken.
using Pending = int16_t __attribute__((vector_size(16)));

// What is stored of each component. The rest of a block is skimmed, which is faster.
using Detail = std::array<Kept, kMaxComponents>;

class Lanes {
 public:
  static constexpr int kCount = 5;  // two registers each are all that x86-64 has to spare
  static constexpr int kChunkBlocks = 24;
  // A chunk reads at most this many bytes, whatever they are, so the loop needs no bounds check.
  static constexpr size_t kMaxChunkBytes = kChunkBlocks * kBlockSize * 4 + 16;

  // The calling thread's lanes, idle and with no AC coefficients; null if a Huffman table is invalid. They
  // keep their tables from one image to the next, since most files of a data set have the same ones.
  static Lanes* For(const Header& header, Detail detail);

  int chunk_mcus() const { return chunk_mcus_; }

  // Sets a lane to decode `mcus` MCUs, at most chunk_mcus(), from bytes without stuffing; with `skim`, only
  // their DC coefficients. Returns where the blocks will be, with DC as differences. Only coefficients that
  // the file codes are written, so the caller zeroes the blocks after use.
  int16_t* Start(int lane, BitPointer from, int mcus, bool skim);
  void Idle(int lane);  // once its blocks are zeroed

  struct Stop {
    int lane;
    bool valid;  // whether it has finished its chunk, and not met an invalid code
  };

  // Runs until a lane stops. Some lane must be busy; with `alone`, that is lane 0 and no other.
  Stop Run(bool alone);

  // For a lane that has finished: turns the chunk's DC differences into values, from `dc` on, which it
  // updates.
  void PredictDc(int lane, int mcus, DcValues& dc);
  BitPointer position(int lane) const;

 private:
  // A state is where a lane is in its chunk. State kStatesPerBlock * b + p means that it has just read zigzag
  // position p of block b. From 63 on, the block is over, so a run needs no clamping and can write nowhere
  // else. From 128 on, it has read an escape, on the way to position p - kEscapeRun or later.
  static constexpr int kStatesPerBlock = 192;
  static constexpr int kStartState = 127;  // no run reaches it: it stands for "before the DC"
  static constexpr int kProgramStates = kChunkBlocks * kStatesPerBlock;
  static constexpr int kIdleState = 2 * kProgramStates;
  static constexpr int kUnusedSlot = kChunkBlocks * kBlockSize;

  // A table is placed so that its address, modulo 64, is the shift that turns the window into its key. Then
  // one load gives both, and tables can differ in size at no cost.
  template <int kKeyBits>
  struct alignas(64) Table {
    char bytes[128 + (sizeof(Step) << kKeyBits)] = {};
    const char* address() const { return bytes + 64 - kKeyBits; }
    operator StepTable() { return {bytes + 64 - kKeyBits + kFirstStep, kKeyBits}; }
  };
  static constexpr int kFirstStep = kAcKeyBits % 4;  // bytes past the address; it aligns the busiest tables

  struct DcCode {
    HuffmanCode code;
    Table<kDcKeyBits> steps;
  };
  struct AcCode {
    HuffmanCode code;
    bool can_skim = false;
    Table<kAcKeyBits> steps, skim_steps;
    Table<kEscapedKeyBits> escaped_steps;
  };

  // What a block of the chunk is decoded with.
  struct BlockCodes {
    uint8_t component, dc, ac;
  };

  Lanes();
  bool LoadCodes(const Header& header);
  void LoadLayout(const Header& header);
  void Prepare(int program, Detail detail);
  void SetState(int state, const char* table, int slot, int next);
  int FirstBlock(int mcus) const;
  void Seek(int lane, const uint8_t* byte, int bits);
  bool StepSlowly(int lane);
  template <int kLane>
  bool StepQuickly(uint64_t& window, size_t& state, Pending& value);
  template <int... kLanes>
  int StepAllQuickly();

  // Everything that the loop touches is in this one object, so that one register addresses it all.
  const uint8_t* bytes_[kCount];
  // The bits from bytes_ on, less those used. A 1 follows them, so the trailing zeros count the used bits.
  uint64_t windows_[kCount];
  unsigned states_[kCount] = {};
  Pending values_[kCount] = {};  // the coefficient that led to the state, which the next step stores
  alignas(64) int16_t blocks_[kCount][kUnusedSlot + 32];

  // By state, for two programs: the image's Detail, and skimming.
  const char* tables_[kIdleState + 1];  // where to look the next symbol up
  uint16_t slots_[kIdleState + 1];      // where the coefficient that led here goes
  uint16_t nexts_[kIdleState + 1];      // the state after a run of 0

  Table<1> stop_table_, idle_table_;
  DcCode dc_codes_[kMaxTables];
  AcCode ac_codes_[kMaxTables];
  BlockCodes layout_[kChunkBlocks] = {};
  int mcu_blocks_ = 0, chunk_mcus_ = 0;
  std::optional<Detail> programs_[2];
  bool ready_to_skim_ = false;
};

}  // namespace tfpicpac::jpeg
