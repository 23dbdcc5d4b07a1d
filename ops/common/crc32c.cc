#include "ops/common/crc32c.h"

#include <isa-l/crc.h>

namespace tfpicpac {

uint32_t Crc32c(Bytes bytes, uint32_t crc) {
  constexpr size_t kPieceBytes = 1 << 30;  // ISA-L takes the length as an int
  for (size_t done = 0; done < bytes.size(); done += kPieceBytes) {
    const Bytes piece = bytes.substr(done, kPieceBytes);
    crc = ~crc32_iscsi(const_cast<uint8_t*>(Data(piece)), piece.size(), ~crc);
  }
  return crc;
}

}  // namespace tfpicpac
