// A view of bytes, and unaligned little-endian access.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace tfpicpac {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file format is read in place");

using Bytes = std::string_view;

inline const uint8_t* Data(Bytes bytes) { return reinterpret_cast<const uint8_t*>(bytes.data()); }

template <typename T>
T Load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename T>
void Store(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

}  // namespace tfpicpac
