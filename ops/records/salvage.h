// Finds the records of a PicPac segment whose writer died before it listed them in the header.
#pragma once

#include <cstdint>
#include <vector>

#include "ops/records/input_file.h"

namespace tfpicpac {

struct Salvaged {
  uint64_t offset;
  uint32_t size;
  float label;
};

// The whole records that follow one another from `offset`, whether or not they are padded.
std::vector<Salvaged> SalvageRecords(const InputFile& file, uint64_t offset);

}  // namespace tfpicpac
