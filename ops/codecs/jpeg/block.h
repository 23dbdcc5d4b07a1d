// Where a block's 64 coefficients lie in memory. The entropy decoder finds each coefficient's slot in a
// table, so any order is free, and each IDCT gets the one that suits it. The DC coefficient always has slot
// 0.
#pragma once

#include <array>
#include <cstdint>

namespace tfpicpac::jpeg {

constexpr int kBlockSize = 64;

enum class Order : uint8_t {
  // Rows that are multiplied and added in one instruction are interleaved: frequencies 0 4, 2 6, 1 3, 5 7.
  // The columns come in the order that forms the same pairs for the second pass.
  kPaired,
  kByColumns,
  kCorner,  // the like of kPaired for the lowest 4 x 4: frequencies 0 2, 1 3
};

constexpr int Slot(Order order, int row, int column) {
  constexpr int kPlace[8] = {0, 4, 2, 5, 1, 6, 3, 7};
  if (order == Order::kByColumns) return column * 8 + row;
  if (order == Order::kCorner) return row % 2 * 8 + column % 2 * 4 + column / 2 * 2 + row / 2;
  return kPlace[row] / 2 * 16 + kPlace[column] * 2 + kPlace[row] % 2;
}

// The coefficients of a block that are stored: its lowest frequencies. By default that is the DC alone.
struct Kept {
  Order order = Order::kByColumns;
  uint8_t width = 1, height = 1;

  bool operator==(const Kept& other) const {
    return order == other.order && width == other.width && height == other.height;
  }
  // -1 for the others.
  int SlotAt(int zigzag_position) const;
};

struct Frequency {
  uint8_t row, column;
};

// The order of the file.
inline constexpr std::array<Frequency, kBlockSize> kZigzag = [] {
  std::array<Frequency, kBlockSize> zigzag{};
  int count = 0;
  for (int diagonal = 0; diagonal < 15; ++diagonal) {
    for (int i = 0; i <= diagonal; ++i) {
      const uint8_t row = diagonal % 2 ? i : diagonal - i, column = diagonal - row;
      if (row < 8 && column < 8) zigzag[count++] = {row, column};
    }
  }
  return zigzag;
}();

// By order, then zigzag position.
inline constexpr auto kZigzagSlots = [] {
  std::array<std::array<uint8_t, kBlockSize>, 3> slots{};
  for (int order = 0; order < 3; ++order) {
    for (int i = 0; i < kBlockSize; ++i)
      slots[order][i] = Slot(Order(order), kZigzag[i].row, kZigzag[i].column);
  }
  return slots;
}();

inline int Kept::SlotAt(int zigzag_position) const {
  const auto [row, column] = kZigzag[zigzag_position];
  return row < height && column < width ? kZigzagSlots[int(order)][zigzag_position] : -1;
}

}  // namespace tfpicpac::jpeg
