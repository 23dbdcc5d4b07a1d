#include "ops/jpeg/huffman.h"

#include <algorithm>

#include "ops/common/simd.h"

namespace tfpicpac::jpeg {
namespace {

constexpr int kSixteenZeros = 0xF0;

// A symbol's low half is the number of bits in the value that follows its code.
int SizeOf(int symbol) { return symbol & 15; }

// A value whose first bit is 0 is negative, and this much more than its bits.
int NegativeBias(int size) { return 1 - (1 << size); }

// Stored as one word, so that the loop is vectorised.
void Fill(Step* steps, int count, int bits, int run, int bias) {
  const Step step{static_cast<uint8_t>(64 - bits), static_cast<uint8_t>(run), static_cast<uint16_t>(bias)};
  const auto word = Load<uint32_t>(&step);
  for (int i = 0; i < count; ++i) Store(steps + i, word);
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
  return true;
}

int HuffmanCode::RunOf(int symbol) const {
  return is_dc_ || SizeOf(symbol) || symbol == kSixteenZeros ? symbol >> 4 : kEndOfBlockRun;
}

HuffmanCode::Symbol HuffmanCode::Decode(uint64_t window) const {
  const int32_t top = window >> 48;
  int length = 1;
#pragma GCC unroll 1  // leaves it to the vectoriser; a search would mispredict
  for (int i = 0; i < 16; ++i) length += top >= limits_[i];
  if (length > 16) return {};
  const int symbol = Data(definition_)[(top >> (16 - length)) + offsets_[length - 1]];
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

void HuffmanCode::FillSteps(Step* steps, int key_bits) const {
  std::fill_n(steps, 1 << key_bits, Step{});
  Vectorized([=] {
    ForEachCode(key_bits, [=](int code, int length, int symbol) {
      const int size = SizeOf(symbol), run = RunOf(symbol), count = 1 << (key_bits - length);
      Step* first = steps + code * count;
      if (size == 0) {
        Fill(first, count, length, run, -code);
      } else if (length + size <= kMaxStepBits) {
        Fill(first, count / 2, length + size, run, NegativeBias(size) - (code << size));
        Fill(first + count / 2, count / 2, length + size, run, -(code << size));
      }
    });
  });
}

void HuffmanCode::FillSkimSteps(Step* steps, int key_bits) const {
  std::fill_n(steps, 1 << key_bits, Step{});
  Skim(steps, key_bits, 0, 0);
}

// `steps` are those whose keys start with the same `bits_before` bits, which are whole symbols, and go on for
// `key_bits` more. Lengthens each by the symbol that follows, if the key shows its code.
void HuffmanCode::Skim(Step* steps, int key_bits, int bits_before, int places_before) const {
  ForEachCode(key_bits, [=](int code, int length, int symbol) {
    const int size = SizeOf(symbol), run = RunOf(symbol), count = 1 << (key_bits - length);
    const int bits = bits_before + length + size, places = places_before + run + 1;
    if (bits > kMaxStepBits) return;
    Step* first = steps + code * count;
    Fill(first, count, bits, std::min(places - 1, kEndOfBlockRun), 0);
    const int key_left = key_bits - length - size;
    if (key_left <= 0 || kLastSkimPosition + places > 63) return;
    Skim(first, key_left, bits, places);
    for (int done = 1 << key_left; done < count; done *= 2) std::copy_n(first, done, first + done);
  });
}

}  // namespace tfpicpac::jpeg
