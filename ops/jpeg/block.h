// Where a block's 64 coefficients lie in memory.
//
// The entropy decoder finds each coefficient's slot in a table, so any order is free. This one suits the
// IDCT: rows that it multiplies and adds in one instruction are interleaved, and the columns come in the
// order that forms the same pairs for the second pass.
#pragma once

#include <array>
#include <cstdint>

namespace tfpicpac::jpeg {

constexpr int kBlockSize = 64;

// Frequencies lie in the order 0 4, 2 6, 1 3, 5 7. The DC coefficient has slot 0.
constexpr int Slot(int row, int column) {
  constexpr int kPlace[8] = {0, 4, 2, 5, 1, 6, 3, 7};
  return kPlace[row] / 2 * 16 + kPlace[column] * 2 + kPlace[row] % 2;
}

// The slot of each coefficient, in the order of the file.
inline constexpr std::array<uint8_t, kBlockSize> kZigzagSlots = [] {
  std::array<uint8_t, kBlockSize> slots{};
  int count = 0;
  for (int diagonal = 0; diagonal < 15; ++diagonal) {
    for (int i = 0; i <= diagonal; ++i) {
      const int row = diagonal % 2 ? i : diagonal - i, column = diagonal - row;
      if (row < 8 && column < 8) slots[count++] = Slot(row, column);
    }
  }
  return slots;
}();

}  // namespace tfpicpac::jpeg
