#include "ops/jpeg/lanes.h"

#include <cstring>
#include <memory>

#include "ops/common/simd.h"

namespace tfpicpac::jpeg {
namespace {

constexpr uint8_t kNoBytes[8] = {};

// Drops the whole bytes that have been used, and tops the window up to at least 56 bits.
inline void Refill(const uint8_t*& byte, uint64_t& window, unsigned used) {
  byte += used / 8;
  window = (__builtin_bswap64(Load<uint64_t>(byte)) | 1) << used % 8;
}

inline unsigned UsedBits(uint64_t window) { return __builtin_ctzll(window); }

}  // namespace

// An idle lane takes steps of no bits for ever, so the loop need not know which lanes are busy.
Lanes::Lanes() {
  states_[kIdleState] = {kIdleTable, kUnusedSlot, kIdleState};
  steps_[kIdleTable] = steps_[kIdleTable + 1] = {64, 0, 0};
}

Lanes* Lanes::For(const Header& header, Detail detail) {
  thread_local const std::unique_ptr<Lanes> mine(new Lanes);
  Lanes* lanes = mine.get();
  if (!lanes->LoadCodes(header)) return nullptr;
  lanes->LoadLayout(header);
  lanes->Prepare(0, detail);
  lanes->ready_to_skim_ = false;
  std::memset(lanes->blocks_, 0, sizeof lanes->blocks_);
  for (int lane = 0; lane < kCount; ++lane) lanes->Idle(lane);
  return lanes;
}

bool Lanes::LoadCodes(const Header& header) {
  for (int c = 0; c < header.num_components; ++c) {
    const int dc = header.components[c].dc_table, ac = header.components[c].ac_table;
    if (dc_codes_[dc].definition() != header.dc_tables[dc]) {
      if (!dc_codes_[dc].Define(header.dc_tables[dc], /*is_dc=*/true)) return false;
      dc_codes_[dc].FillSteps(steps_ + DcTable(dc), kDcKeyBits);
    }
    if (ac_codes_[ac].definition() != header.ac_tables[ac]) {
      if (!ac_codes_[ac].Define(header.ac_tables[ac], /*is_dc=*/false)) return false;
      ac_codes_[ac].FillSteps(steps_ + AcTable(ac), kAcKeyBits);
      has_skim_table_[ac] = false;
    }
  }
  return true;
}

void Lanes::LoadLayout(const Header& header) {
  BlockCodes layout[kChunkBlocks] = {};
  for (uint8_t c = 0; c < header.num_components; ++c) {
    const Component& component = header.components[c];
    for (int i = 0; i < component.blocks_x * component.blocks_y; ++i) {
      layout[component.first_block + i] = {c, static_cast<uint8_t>(component.dc_table),
                                           static_cast<uint8_t>(component.ac_table)};
    }
  }
  if (mcu_blocks_ == header.mcu_blocks && !std::memcmp(layout, layout_, sizeof layout)) return;
  std::memcpy(layout_, layout, sizeof layout);
  mcu_blocks_ = header.mcu_blocks;
  chunk_mcus_ = kChunkBlocks / mcu_blocks_;
  programs_[0] = programs_[1] = kNoProgram;
}

void Lanes::Prepare(int program, Detail detail) {
  for (int b = 0; b < mcu_blocks_; ++b) {
    const BlockCodes codes = layout_[b];
    if (detail >> codes.component & 1 || has_skim_table_[codes.ac]) continue;
    ac_codes_[codes.ac].FillSkimSteps(steps_ + SkimTable(codes.ac), kAcKeyBits);
    has_skim_table_[codes.ac] = true;
  }
  if (programs_[program] == detail) return;
  programs_[program] = detail;

  const int blocks = chunk_mcus_ * mcu_blocks_;
  for (int b = 0; b < blocks; ++b) {
    const BlockCodes codes = layout_[b % mcu_blocks_];
    const bool wanted = detail >> codes.component & 1;
    const uint32_t first = program * kProgramStates + b * kStatesPerBlock;
    const auto slot = [&](int p) -> uint16_t {
      return wanted || p == 0 ? b * kBlockSize + kZigzagSlots[p] : kUnusedSlot;
    };
    for (int p = 0; p < 63; ++p) {
      const uint16_t table = wanted || p >= kLastSkimPosition ? AcTable(codes.ac) : SkimTable(codes.ac);
      states_[first + p] = {table, slot(p), first + p + 1};
    }
    // A run past the end of the block lands on its last coefficient, as in libjpeg. After the last block
    // comes a table that knows no code, so the loop's one branch also ends the chunk.
    const uint16_t following = b + 1 < blocks ? DcTable(layout_[(b + 1) % mcu_blocks_].dc) : kStopTable;
    for (int p = 63; p < kStartState; ++p)
      states_[first + p] = {following, slot(63), first + kStatesPerBlock};
    states_[first + kStartState] = {static_cast<uint16_t>(DcTable(codes.dc)), kUnusedSlot, first};
  }
}

void Lanes::Seek(int lane, const uint8_t* byte, int bits) {
  bytes_[lane] = byte + bits / 8;
  windows_[lane] = uint64_t{1} << bits % 8;  // empty: whoever reads it refills it first
}

BitPointer Lanes::position(int lane) const {
  const int used = UsedBits(windows_[lane]);
  return {bytes_[lane] + used / 8, used % 8};
}

int16_t* Lanes::Start(int lane, BitPointer from, int mcus, bool skim) {
  if (skim && !ready_to_skim_) {
    Prepare(1, 0);
    ready_to_skim_ = true;
  }
  const int block =
      (chunk_mcus_ - mcus) * mcu_blocks_;  // a short chunk starts late, to stop at the same place
  current_[lane] = skim * kProgramStates + block * kStatesPerBlock + kStartState;
  Seek(lane, from.byte, from.bit);
  return blocks_[lane] + block * kBlockSize;
}

void Lanes::Idle(int lane) {
  current_[lane] = kIdleState;
  Seek(lane, kNoBytes, 0);
}

template <int kLane>
[[gnu::always_inline]] inline bool Lanes::StepQuickly(uint64_t& window, size_t& state) {
  const size_t table = states_[state].table;
  const size_t key = (window >> table % 64) + table;
  const unsigned unused = steps_[key].unused_bits;
  if (__builtin_expect(unused == 0, 0)) return false;
  state = states_[state].next + steps_[key].run;
  blocks_[kLane][states_[state].slot] = (window >> unused % 64) + steps_[key].bias;
  window <<= -unused % 64;
  return true;
}

// Returns the first lane whose table does not know its next code.
template <int... kLanes>
[[gnu::always_inline]] inline int Lanes::StepAllQuickly() {
  uint64_t windows[] = {windows_[kLanes]...};
  size_t states[] = {current_[kLanes]...};
  int stuck = 0;
  const auto step_all = [&]() __attribute__((always_inline)) {
    return ((StepQuickly<kLanes>(windows[kLanes], states[kLanes]) || (stuck = kLanes, false)) && ...);
  };
  do {
    asm("" ::: "memory");  // bytes_ stays in memory, or it would take registers from what is used more
    (Refill(bytes_[kLanes], windows[kLanes], UsedBits(windows[kLanes])), ...);
  } while (step_all() && step_all() && step_all());
  ((windows_[kLanes] = windows[kLanes], current_[kLanes] = states[kLanes]), ...);
  return stuck;
}

bool Lanes::StepSlowly(int lane) {
  const uint32_t next = states_[current_[lane]].next;
  const BlockCodes codes = layout_[next % kProgramStates / kStatesPerBlock % mcu_blocks_];
  const HuffmanCode& code = next % kStatesPerBlock ? ac_codes_[codes.ac] : dc_codes_[codes.dc];
  Refill(bytes_[lane], windows_[lane], UsedBits(windows_[lane]));
  const HuffmanCode::Symbol symbol = code.Decode(windows_[lane]);
  windows_[lane] <<= symbol.bits;
  current_[lane] = next + symbol.run;
  blocks_[lane][states_[current_[lane]].slot] = symbol.value;
  return symbol.bits != 0;
}

int Lanes::Run(bool alone) {
  static_assert(kCount == 5);
  int lane = 0;
  do {
    if (alone) {
      Vectorized([this] { StepAllQuickly<0>(); });
    } else {
      Vectorized([this, &lane] { lane = StepAllQuickly<0, 1, 2, 3, 4>(); });
    }
    if (states_[current_[lane]].table == kStopTable) return lane;
  } while (StepSlowly(lane));
  return -1;
}

}  // namespace tfpicpac::jpeg
