#include "ops/common/crc32c.h"

#include "ops/common/intrinsics.h"

namespace tfpicpac {
namespace {

constexpr uint32_t kPolynomial = 0x82F63B78;  // reflected
constexpr size_t kLane = 512;                 // bytes that each of three interleaved streams takes in turn

// A checksum is linear in its state, so the effect of a run of zeros can be tabulated a byte at a time.
struct Tables {
  uint32_t slice[8][256];      // [k][b]: state b after k + 1 zero bytes
  uint32_t past_lane[4][256];  // [k][b]: state b << 8k after kLane zero bytes

  Tables() {
    for (uint32_t b = 0; b < 256; ++b) {
      uint32_t state = b;
      for (int bit = 0; bit < 8; ++bit) state = (state >> 1) ^ (state & 1 ? kPolynomial : 0);
      slice[0][b] = state;
    }
    for (uint32_t b = 0; b < 256; ++b) {
      for (int k = 1; k < 8; ++k) slice[k][b] = AfterZeros(slice[k - 1][b], 1);
    }
    for (int k = 0; k < 4; ++k) {
      past_lane[k][0] = 0;
      for (uint32_t bit = 1; bit < 256; bit *= 2) {
        const uint32_t moved = AfterZeros(bit << (8 * k), kLane);
        for (uint32_t b = 0; b < bit; ++b) past_lane[k][bit + b] = past_lane[k][b] ^ moved;
      }
    }
  }

  uint32_t AfterZeros(uint32_t state, size_t count) const {
    while (count--) state = (state >> 8) ^ slice[0][state & 255];
    return state;
  }

  uint32_t PastLane(uint32_t state) const {
    return past_lane[0][state & 255] ^ past_lane[1][state >> 8 & 255] ^ past_lane[2][state >> 16 & 255] ^
           past_lane[3][state >> 24];
  }
};

uint32_t Portable(const Tables& tables, const uint8_t* data, size_t size, uint32_t state) {
  for (; size >= 8; data += 8, size -= 8) {
    const uint64_t word = Load<uint64_t>(data) ^ state;
    state = 0;
    for (int k = 0; k < 8; ++k) state ^= tables.slice[7 - k][word >> (8 * k) & 255];
  }
  while (size--) state = tables.AfterZeros(state ^ *data++, 1);
  return state;
}

#ifdef TFPICPAC_X86
// The instruction takes three cycles but can start on every one, hence three independent streams.
TFPICPAC_AVX2 uint32_t Hardware(const Tables& tables, const uint8_t* data, size_t size, uint32_t state) {
  for (; size >= 3 * kLane; data += 3 * kLane, size -= 3 * kLane) {
    uint64_t first = state, second = 0, third = 0;
    for (size_t i = 0; i < kLane; i += 8) {
      first = _mm_crc32_u64(first, Load<uint64_t>(data + i));
      second = _mm_crc32_u64(second, Load<uint64_t>(data + kLane + i));
      third = _mm_crc32_u64(third, Load<uint64_t>(data + 2 * kLane + i));
    }
    state = tables.PastLane(tables.PastLane(first) ^ second) ^ third;
  }
  for (; size >= 8; data += 8, size -= 8) state = _mm_crc32_u64(state, Load<uint64_t>(data));
  while (size--) state = _mm_crc32_u8(state, *data++);
  return state;
}
#endif

}  // namespace

uint32_t Crc32c(Bytes bytes, uint32_t crc) {
  static const Tables tables;
#ifdef TFPICPAC_X86
  if (UseAvx2()) return ~Hardware(tables, Data(bytes), bytes.size(), ~crc);
#endif
  return ~Portable(tables, Data(bytes), bytes.size(), ~crc);
}

}  // namespace tfpicpac
