#include "ops/codecs/jpeg/lanes.h"

#include <algorithm>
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

inline Pending Hold(uint32_t value) {
  using Words = uint32_t __attribute__((vector_size(16)));
  return Pending(Words{value});
}

// Without this the compiler sees through the vector, and keeps a number.
inline void Pin([[maybe_unused]] Pending& value) {
#ifdef __x86_64__
  asm volatile("" : "+x"(value));
#endif
}

int LastPosition(Kept kept) {
  int position = kBlockSize - 1;
  while (kept.SlotAt(position) < 0) --position;
  return position;
}

inline unsigned UsedBits(uint64_t window) { return __builtin_ctzll(window); }

}  // namespace

// An idle lane takes steps of no bits for ever, so the loop need not know which lanes are busy.
Lanes::Lanes() {
  SetState(kIdleState, idle_table_.address(), kUnusedSlot, kIdleState);
  const Step nothing[] = {Step::Of(0, 0, 0), Step::Of(0, 0, 0)};
  std::memcpy(StepTable(idle_table_).steps, nothing, sizeof nothing);
}

Lanes* Lanes::For(const Header& header, Detail detail) {
  thread_local const std::unique_ptr<Lanes> mine(new Lanes);
  Lanes* lanes = mine.get();
  if (!lanes->LoadCodes(header)) return nullptr;
  lanes->LoadLayout(header);
  lanes->Prepare(0, detail);
  lanes->ready_to_skim_ = false;
  for (int lane = 0; lane < kCount; ++lane) {
    if (lanes->states_[lane] == kIdleState) continue;
    std::memset(lanes->blocks_[lane], 0, sizeof blocks_[0]);  // its chunk was abandoned
    lanes->Idle(lane);
  }
  return lanes;
}

bool Lanes::LoadCodes(const Header& header) {
  for (int c = 0; c < header.num_components; ++c) {
    const int dc_id = header.components[c].dc_table, ac_id = header.components[c].ac_table;
    if (DcCode& dc = dc_codes_[dc_id]; dc.code.definition() != header.dc_tables[dc_id]) {
      if (!dc.code.Define(header.dc_tables[dc_id], /*is_dc=*/true)) return false;
      dc.code.FillSteps(dc.steps);
    }
    if (AcCode& ac = ac_codes_[ac_id]; ac.code.definition() != header.ac_tables[ac_id]) {
      if (!ac.code.Define(header.ac_tables[ac_id], /*is_dc=*/false)) return false;
      ac.code.FillSteps(ac.steps);
      ac.code.FillEscapedSteps(ac.escaped_steps);
      ac.can_skim = false;
    }
  }
  return true;
}

void Lanes::LoadLayout(const Header& header) {
  BlockCodes layout[kChunkBlocks];
  for (uint8_t c = 0; c < header.num_components; ++c) {
    const Component& component = header.components[c];
    std::fill_n(layout + component.first_block, component.blocks_x * component.blocks_y,
                BlockCodes{c, uint8_t(component.dc_table), uint8_t(component.ac_table)});
  }
  for (int b = header.mcu_blocks; b < kChunkBlocks; ++b) layout[b] = layout[b - header.mcu_blocks];
  if (mcu_blocks_ == header.mcu_blocks && !std::memcmp(layout, layout_, sizeof layout)) return;
  std::memcpy(layout_, layout, sizeof layout);
  mcu_blocks_ = header.mcu_blocks;
  chunk_mcus_ = kChunkBlocks / mcu_blocks_;
  programs_[0] = programs_[1] = std::nullopt;
}

inline void Lanes::SetState(int state, const char* table, int slot, int next) {
  tables_[state] = table;
  slots_[state] = slot;
  nexts_[state] = next;
}

void Lanes::Prepare(int program, Detail detail) {
  for (int b = 0; b < mcu_blocks_; ++b) {
    AcCode& ac = ac_codes_[layout_[b].ac];
    if (ac.can_skim || LastPosition(detail[layout_[b].component]) >= kLastSkimPosition) continue;
    ac.code.FillSkimSteps(ac.skim_steps);
    ac.can_skim = true;
  }
  if (programs_[program] == detail) return;
  programs_[program] = detail;

  const int blocks = chunk_mcus_ * mcu_blocks_;
  for (int b = 0; b < blocks; ++b) {
    const AcCode& ac = ac_codes_[layout_[b].ac];
    const Kept kept = detail[layout_[b].component];
    const int first = program * kProgramStates + b * kStatesPerBlock, last_kept = LastPosition(kept);
    const auto slot = [=](int p) {
      return kept.SlotAt(p) < 0 ? kUnusedSlot : b * kBlockSize + kept.SlotAt(p);
    };
    for (int p = 0; p < 63; ++p) {
      const auto& table = p >= last_kept && p < kLastSkimPosition ? ac.skim_steps : ac.steps;
      SetState(first + p, table.address(), slot(p), first + p + 1);
    }
    for (int next = first + 1; next < first + 64; ++next) {
      SetState(next + kEscapeRun, ac.escaped_steps.address(), kUnusedSlot, next);
    }
    // A run past the end of the block lands on its last coefficient, as in libjpeg. After the last block
    // comes a table that knows no code, so the loop's one branch also ends the chunk.
    const char* following =
        b + 1 < blocks ? dc_codes_[layout_[b + 1].dc].steps.address() : stop_table_.address();
    for (int p = 63; p < kStartState; ++p) SetState(first + p, following, slot(63), first + kStatesPerBlock);
    SetState(first + kStartState, dc_codes_[layout_[b].dc].steps.address(), kUnusedSlot, first);
  }
}

// A short chunk starts late, to stop at the same place.
int Lanes::FirstBlock(int mcus) const { return (chunk_mcus_ - mcus) * mcu_blocks_; }

void Lanes::PredictDc(int lane, int mcus, DcValues& dc) {
  // The three sums share a register, with room for their carries. An array would chain them through memory.
  constexpr int kSumBits = 21;
  static_assert(kChunkBlocks < 1 << (kSumBits - 16));
  uint64_t sums = 0;
  for (int c = 0; c < kMaxComponents; ++c) sums |= uint64_t{uint16_t(dc[c])} << c * kSumBits;
  for (int b = FirstBlock(mcus), end = FirstBlock(0); b < end; ++b) {
    int16_t& value = blocks_[lane][b * kBlockSize];
    const int shift = layout_[b].component * kSumBits;
    sums += uint64_t{uint16_t(value)} << shift;
    value = static_cast<int16_t>(sums >> shift);
  }
  for (int c = 0; c < kMaxComponents; ++c) dc[c] = static_cast<int16_t>(sums >> c * kSumBits);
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
    Prepare(1, {});
    ready_to_skim_ = true;
  }
  const int block = FirstBlock(mcus);
  states_[lane] = skim * kProgramStates + block * kStatesPerBlock + kStartState;
  Seek(lane, from.byte, from.bit);
  return blocks_[lane] + block * kBlockSize;
}

void Lanes::Idle(int lane) {
  states_[lane] = kIdleState;
  Seek(lane, kNoBytes, 0);
}

// Each coefficient is stored one step late, when its slot has long been known. A store that has to wait for
// its address holds up the other lanes, and makes the loop 40% slower.
template <int kLane>
[[gnu::always_inline]] inline bool Lanes::StepQuickly(uint64_t& window, size_t& state, Pending& value) {
  const char* table = tables_[state];
  Pin(value);
  blocks_[kLane][slots_[state]] = value[0];
  const size_t key = window >> reinterpret_cast<uintptr_t>(table) % 64;
  const Step step{Load<uint32_t>(table + kFirstStep + key * sizeof(Step))};
  if (__builtin_expect(step.word == 0, 0)) return false;
  unsigned unused = step.unused_bits();
  value = Hold((window >> unused % 64) + step.bias());
  window <<= -unused % 64;
  state = nexts_[state] + step.run();
  return true;
}

// Returns the first lane whose table does not know its next code.
template <int... kLanes>
[[gnu::always_inline]] inline int Lanes::StepAllQuickly() {
  uint64_t windows[] = {windows_[kLanes]...};
  size_t states[] = {states_[kLanes]...};
  Pending values[] = {values_[kLanes]...};
  int stuck = 0;
  const auto step_all = [&]() __attribute__((always_inline)) {
    return (
        (StepQuickly<kLanes>(windows[kLanes], states[kLanes], values[kLanes]) || (stuck = kLanes, false)) &&
        ...);
  };
  do {
    asm("" ::: "memory");  // bytes_ stays in memory, or it would take registers from what is used more
    (Refill(bytes_[kLanes], windows[kLanes], UsedBits(windows[kLanes])), ...);
  } while (step_all() && step_all() && step_all());
  ((windows_[kLanes] = windows[kLanes], states_[kLanes] = states[kLanes], values_[kLanes] = values[kLanes]),
   ...);
  return stuck;
}

bool Lanes::StepSlowly(int lane) {
  const int state = states_[lane], next = nexts_[state];
  const BlockCodes codes = layout_[next % kProgramStates / kStatesPerBlock];
  const HuffmanCode& code = next % kStatesPerBlock ? ac_codes_[codes.ac].code : dc_codes_[codes.dc].code;
  const int escaped = state % kStatesPerBlock > kStartState ? code.escape_bits() : 0;
  Refill(bytes_[lane], windows_[lane], UsedBits(windows_[lane]));
  const HuffmanCode::Symbol symbol = code.Decode(~(~windows_[lane] >> escaped));  // with those 1s put back
  if (symbol.bits == 0) return false;
  windows_[lane] <<= symbol.bits - escaped;
  states_[lane] = next + symbol.run;
  values_[lane] = Hold(symbol.value);
  return true;
}

Lanes::Stop Lanes::Run(bool alone) {
  static_assert(kCount == 5);
  int lane = 0;
  do {
    if (alone) {
      Vectorized([this] { StepAllQuickly<0>(); });
    } else {
      Vectorized([this, &lane] { lane = StepAllQuickly<0, 1, 2, 3, 4>(); });
    }
    if (tables_[states_[lane]] == stop_table_.address()) return {lane, true};
  } while (StepSlowly(lane));
  return {lane, false};
}

}  // namespace tfpicpac::jpeg
