#include "ops/codecs/jpeg/huffman.h"

#include <algorithm>

#include "ops/common/simd.h"

namespace tfpicpac::jpeg {
namespace {

constexpr int kSixteenZeros = 0xF0;

// A symbol's low half is the number of bits in the value that follows its code.
int SizeOf(int symbol) { return symbol & 15; }

// A value whose first bit is 0 is negative, and this much more than its bits.
int NegativeBias(int size) { return 1 - (1 << size); }

// The part of a table whose keys start with this code.
StepTable Under(StepTable table, int code, int length) {
  const int rest = table.key_bits - length;
  return {table.steps + (code * sizeof(Step) << rest), rest};
}

void Fill(StepTable table, Step step) {
  for (int i = 0; i < 1 << table.key_bits; ++i) Store(table.steps + i * sizeof step, step.word);
}

}  // namespace

bool HuffmanCode::Define(Bytes definition, bool is_dc) {
  definition_.clear();
  is_dc_ = is_dc;
  const uint8_t* counts = Data(definition);
  int code = 0, place = 16;
  for (int length = 1; length <= 16; ++length, code *= 2) {
    offsets_[length - 1] = place - code;
    code += counts[length - 1];
    place += counts[length - 1];
    if (code >= 1 << length) return false;  // no code may be all ones
    limits_[length - 1] = code << (16 - length);
  }
  if (is_dc && std::any_of(counts + 16, counts + place, [](int symbol) { return symbol > 15; })) return false;
  definition_ = definition;
  const uint32_t first_long_code = uint32_t(limits_[kAcKeyBits - 2]) << 16;
  escape_bits_ = is_dc ? 0 : __builtin_clz(~first_long_code);
  return true;
}

int HuffmanCode::RunOf(int symbol) const {
  return is_dc_ || SizeOf(symbol) || symbol == kSixteenZeros ? symbol >> 4 : kEndOfBlockRun;
}

std::pair<int, int> HuffmanCode::Find(uint64_t window) const {
  const int32_t top = window >> 48;
  int length = 1;
#pragma GCC unroll 1  // leaves it to the vectoriser; a search would mispredict
  for (int i = 0; i < 16; ++i) length += top >= limits_[i];
  if (length > 16) return {};
  return {length, Data(definition_)[(top >> (16 - length)) + offsets_[length - 1]]};
}

HuffmanCode::Symbol HuffmanCode::Decode(uint64_t window) const {
  const auto [length, symbol] = Find(window);
  if (length == 0) return {};
  const int size = SizeOf(symbol);
  window <<= length;
  const int value = window >> 1 >> (63 - size);
  return {length + size, RunOf(symbol), value + (window >> 63 ? 0 : NegativeBias(size))};
}

template <typename Visitor>
void HuffmanCode::ForEachCode(int max_length, Visitor visit) const {
  const uint8_t* counts = Data(definition_);
  const uint8_t* symbol = counts + 16;
  for (int length = 1, code = 0; length <= max_length; ++length, code *= 2) {
    for (int left = counts[length - 1]; left > 0; --left) visit(code++, length, *symbol++);
  }
}

void HuffmanCode::FillCode(StepTable table, int code, int length, int symbol) const {
  const int size = SizeOf(symbol), run = RunOf(symbol), bits = length + size;
  if (size == 0) {
    Fill(Under(table, code, length), Step::Of(bits, run, -code));
  } else if (bits <= kMaxStepBits && length < table.key_bits) {
    Fill(Under(table, 2 * code, length + 1), Step::Of(bits, run, NegativeBias(size) - (code << size)));
    Fill(Under(table, 2 * code + 1, length + 1), Step::Of(bits, run, -(code << size)));
  }
}

// Starts a table: the keys that no code is going to claim are escapes if they can be, and otherwise unknown.
void HuffmanCode::FillEscapes(StepTable table) const {
  Fill(table, {});
  if (!escape_bits_) return;
  Fill(Under(table, (1 << escape_bits_) - 1, escape_bits_), Step::Of(escape_bits_, kEscapeRun, 0));
}

void HuffmanCode::FillSteps(StepTable table) const {
  Vectorized([=] {
    FillEscapes(table);
    ForEachCode(table.key_bits,
                [=](int code, int length, int symbol) { FillCode(table, code, length, symbol); });
  });
}

void HuffmanCode::FillEscapedSteps(StepTable table) const {
  Vectorized([=] {
    Fill(table, {});
    ForEachCode(std::min(escape_bits_ + table.key_bits, 16), [=](int code, int length, int symbol) {
      const int rest = length - escape_bits_;
      if (rest > 0 && code >> rest == (1 << escape_bits_) - 1)
        FillCode(table, code % (1 << rest), rest, symbol);
    });
  });
}

void HuffmanCode::FillSkimSteps(StepTable table) const {
  FillEscapes(table);
  Skim(table, 0, 0);
}

// `table` is the part whose keys start with the same `bits_before` bits, which are whole symbols. Lengthens
// each of its steps by the symbol that follows, if the key shows its code.
void HuffmanCode::Skim(StepTable table, int bits_before, int places_before) const {
  ForEachCode(table.key_bits, [=](int code, int length, int symbol) {
    const int size = SizeOf(symbol), bits = bits_before + length + size;
    const int places = places_before + RunOf(symbol) + 1;
    if (bits > kMaxStepBits) return;
    const StepTable part = Under(table, code, length);
    Fill(part, Step::Of(bits, std::min(places - 1, kEndOfBlockRun), 0));
    if (part.key_bits <= size || kLastSkimPosition + places > 63) return;
    Skim(Under(part, 0, size), bits, places);
    for (int done = part.key_bits - size; done < part.key_bits; ++done) {  // the same after any value
      std::memcpy(part.steps + (sizeof(Step) << done), part.steps, sizeof(Step) << done);
    }
  });
}

SymbolTable::Entry SymbolTable::EntryFor(int length, int symbol) {
  const int following = SizeOf(symbol) || symbol == kSixteenZeros ? SizeOf(symbol) : symbol >> 4;
  return {uint8_t(length + following), uint8_t(symbol)};
}

bool SymbolTable::Define(Bytes definition, bool is_dc) {
  if (!code_.Define(definition, is_dc)) return false;
  Entry* next = entries_;
  code_.ForEachCode(kKeyBits, [&](int /*code*/, int length, int symbol) {
    next = std::fill_n(next, 1 << (kKeyBits - length), EntryFor(length, symbol));
  });
  std::fill(next, std::end(entries_), Entry{});
  return true;
}

SymbolTable::Entry SymbolTable::FindLong(uint64_t window) const {
  const auto [length, symbol] = code_.Find(window);
  return EntryFor(length, symbol);
}

}  // namespace tfpicpac::jpeg
