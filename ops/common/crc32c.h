// CRC32C (Castagnoli), as in iSCSI and ext4.
#pragma once

#include <cstdint>

#include "ops/common/bytes.h"

namespace tfpicpac {

// `crc` is the checksum of whatever came before `bytes`.
uint32_t Crc32c(Bytes bytes, uint32_t crc = 0);

}  // namespace tfpicpac
