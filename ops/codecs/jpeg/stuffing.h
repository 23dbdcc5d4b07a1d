// A file follows each coded 0xFF with a zero, to tell it from a marker.
#pragma once

#include <cstdint>

namespace tfpicpac::jpeg {

// Copies without those zeros, up to `end` or a marker, and advances both pointers. The byte at `end` must be
// readable, and `to` needs room for all of the input.
void Unstuff(const uint8_t*& from, const uint8_t* end, uint8_t*& to);

}  // namespace tfpicpac::jpeg
