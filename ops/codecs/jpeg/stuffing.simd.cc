#include "ops/codecs/jpeg/stuffing.h"

#include <algorithm>
#include <cstring>

#include "ops/common/vectors.simd.h"

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::jpeg::HWY_NAMESPACE {
namespace {

using namespace tfpicpac::HWY_NAMESPACE;

constexpr int kStretch = 64;

// Copies kStretch bytes, and returns a bit for each 0xFF among them.
HWY_INLINE uint64_t CopyStretch(const uint8_t* from, uint8_t* to) {
  uint64_t found = 0;
#pragma GCC unroll 4
  for (int i = 0; i < kStretch; i += kLanes<uint8_t>) {
    const VU8 bytes = LoadU(du8, from + i);
    StoreU(bytes, du8, to + i);
    found |= BitsOf(du8, bytes == Set(du8, 0xFF)) << i;
  }
  return found;
}

void Unstuff(const uint8_t*& from_pointer, const uint8_t* end, uint8_t*& to_pointer) {
  const uint8_t* from = from_pointer;
  uint8_t* to = to_pointer;
  while (end - from >= kStretch) {
    const uint64_t found = CopyStretch(from, to);
    if (!found) {
      from += kStretch;
      to += kStretch;
      continue;
    }
    const int plain = __builtin_ctzll(found);
    if (from[plain + 1] != 0) break;
    from += plain + 2;
    to += plain + 1;
  }
  while (from < end) {
    const auto* found = static_cast<const uint8_t*>(std::memchr(from, 0xFF, end - from));
    const uint8_t* stop = found ? found : end;
    to = std::copy(from, stop, to);
    from = stop;
    if (!found || from[1] != 0) break;
    *to++ = 0xFF;
    from += 2;
  }
  from_pointer = from;
  to_pointer = to;
}

}  // namespace
}  // namespace tfpicpac::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tfpicpac::jpeg {

void Unstuff(const uint8_t*& from, const uint8_t* end, uint8_t*& to) {
  TFPICPAC_DISPATCH(Unstuff)(from, end, to);
}

}  // namespace tfpicpac::jpeg
#endif
