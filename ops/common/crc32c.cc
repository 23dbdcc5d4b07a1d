#include "ops/common/crc32c.h"

#include <isa-l/crc.h>

namespace tfpicpac {
namespace {

// ISA-L 2.30 leaves the upper parts of the vector registers in use, which slows all SSE code that follows.
#ifdef __x86_64__
[[gnu::target("avx")]] void ClearUpperParts() { __builtin_ia32_vzeroupper(); }
#endif

}  // namespace

uint32_t Crc32c(Bytes bytes, uint32_t crc) {
  constexpr size_t kPieceBytes = 1 << 30;  // ISA-L takes the length as an int
  for (size_t done = 0; done < bytes.size(); done += kPieceBytes) {
    const Bytes piece = bytes.substr(done, kPieceBytes);
    crc = ~crc32_iscsi(const_cast<uint8_t*>(Data(piece)), piece.size(), ~crc);
  }
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx")) ClearUpperParts();
#endif
  return crc;
}

}  // namespace tfpicpac
