// Entropy decoding of a rectangle of MCUs: which stretches of the scan to read, and in which lanes.
#pragma once

#include <cstdint>

#include "ops/codecs/jpeg/header.h"
#include "ops/codecs/jpeg/lanes.h"
#include "ops/common/arena.h"
#include "ops/common/pixels.h"

namespace tfpicpac::jpeg {

class BlockSink {
 public:
  // Takes `count` MCUs of one row, from MCU (x, y) on, while they are still in the level 1 cache. It must
  // leave zeros in place of the AC coefficients that were kept. MCUs come in any order, and
  // again if the index turns out to be wrong.
  virtual void Take(int x, int y, int count, int16_t* blocks) = 0;

  // Says what a later call of Take will be for.
  virtual void Expect(int /*x*/, int /*y*/, int /*count*/) {}

 protected:
  ~BlockSink() = default;
};

// Returns false if the part of the scan that it read is damaged. `seek_index` may be anything.
bool DecodeScan(const Header& header, Bytes seek_index, Rect mcus, Detail detail, BlockSink& sink,
                Arena& arena);

}  // namespace tfpicpac::jpeg
