// A copy of a database's headers at its end. With it, a remote file opens in a few requests, where following
// the chain takes one for each segment. docs/internals/file-format.md has the layout.
#pragma once

#include <cstdint>
#include <string>

#include "ops/records/input_file.h"
#include "ops/records/segment.h"

namespace tfpicpac {

constexpr uint16_t kChainIndexKind = 4;

// Returns the block to add to a complete file of this size, or "" if its chain is short anyway.
std::string MakeChainIndex(int descriptor, uint64_t size);

// Gives the headers in the order of the chain. Of a metadata block it gives the first, without its body.
class ChainIndex {
 public:
  // It is empty unless the file ends with an index that is sound and in its place.
  explicit ChainIndex(const InputFile& file);
  ChainIndex() = default;

  // Returns false once the headers are used up. The chain then goes on in the file.
  bool Next(SegmentHeader& header);

 private:
  std::string entries_;
  size_t taken_ = 0;
};

}  // namespace tfpicpac
