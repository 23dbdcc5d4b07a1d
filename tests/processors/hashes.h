// The program prints a line for each case: its name, and a hash of what it computed.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

namespace tfpicpac {

// FNV-1a.
class Hash {
 public:
  void Add(const void* bytes, size_t size) {
    for (size_t i = 0; i < size; ++i)
      value_ = (value_ ^ static_cast<const uint8_t*>(bytes)[i]) * 0x100000001B3;
  }

  void Print(const std::string& name) const {
    std::printf("%s\t%016llx\n", name.c_str(), static_cast<unsigned long long>(value_));
  }

 private:
  uint64_t value_ = 0xCBF29CE484222325;
};

void HashKernels();

}  // namespace tfpicpac
