#pragma once

#include <array>
#include <cstdint>

#include "ops/common/pixels.h"

namespace tfpicpac {

using LevelTable = std::array<uint8_t, 256>;

// Replaces each byte of a plane by its entry.
void LookUp(const Pixels& plane, const LevelTable& table);

}  // namespace tfpicpac
