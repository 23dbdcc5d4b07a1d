// Packing bytes that are mostly small. Each group of eight takes as many bytes as its largest has bits: byte
// k holds bit k of all eight. These bit counts come first, two in a byte.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "ops/common/bytes.h"

namespace tfpicpac::fast {

void AppendPacked(const uint8_t* values, size_t count, std::string& packed);

// Unpacks the first `wanted` of the `count` values that were packed, or returns false if the bytes are not
// that many values. `values` has room for `count` and the arena's slack.
bool Unpack(Bytes packed, size_t count, size_t wanted, uint8_t* values);

}  // namespace tfpicpac::fast
