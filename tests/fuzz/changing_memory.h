// The arena's blocks start with other contents each time, so a pixel that is never written shows.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>

void* operator new[](size_t size) {
  static uint8_t fill = 0;
  return std::memset(std::malloc(size), ++fill, size);
}
void operator delete[](void* block) noexcept { std::free(block); }
