// A stretch of a scan, read chunk by chunk in one lane: byte stuffing, restart markers and DC prediction.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/codecs/jpeg/header.h"
#include "ops/codecs/jpeg/lanes.h"

namespace tfpicpac::jpeg {

// All that decoding needs in order to start at an MCU. It is the state just after the MCU before, so a
// restart marker between the two still lies ahead.
struct SeekPoint {
  int mcu = 0;
  uint64_t bit = 0;  // from the start of the scan, stuffing and markers included
  DcValues dc = {};
};

// The point after the last MCU. Only an upper bound on its position is known, and no DC values.
inline SeekPoint EndOfScan(const Header& header) { return {header.num_mcus(), header.scan.size() * 8 - 16}; }

class Stream {
 public:
  // Needs from.bit <= to.bit <= EndOfScan().bit.
  static size_t BufferSize(const SeekPoint& from, const SeekPoint& to) {
    return (to.bit - from.bit) / 8 + 2 + Lanes::kMaxChunkBytes;
  }

  // The stream will read no further than `to`. It borrows `buffer`, of BufferSize bytes.
  void Open(const Header& header, const SeekPoint& from, const SeekPoint& to, uint8_t* buffer);

  // Starts a lane on at least one and at most `max_mcus` MCUs. Returns false at a wrong restart marker.
  bool StartChunk(Lanes& lanes, int lane, int max_mcus, bool skim);

  // After the lane has stopped: completes the blocks, and moves on. Returns false if the chunk ran out of
  // data, or if it reached `to` and disagrees with it.
  bool FinishChunk(Lanes& lanes, int lane);

  // After the lane has met an invalid code: moves on to the next byte. Returns false if there is none.
  bool SkipByte(const Lanes& lanes, int lane);

  int mcu() const { return mcu_; }  // the first that is not finished
  int chunk_mcus() const { return chunk_mcus_; }
  int16_t* chunk_blocks() const { return chunk_blocks_; }

  // Where the stream is, between chunks.
  SeekPoint Tell();

 private:
  void Fill(const uint8_t* from);
  bool Restart();
  bool AgreesWithEnd() const;
  ptrdiff_t BitsLeft() const { return (filled_ - position_.byte) * 8 - position_.bit; }

  const Header* header_;
  SeekPoint to_;
  int mcu_, next_restart_;
  DcValues dc_;
  int chunk_mcus_;
  int16_t* chunk_blocks_;

  // The buffer holds the scan's bytes without stuffing, up to `source_`, which is a marker or `source_end_`.
  uint8_t* buffer_;
  const uint8_t *filled_, *source_, *source_end_;
  BitPointer position_;
  const uint8_t* origin_;  // where the buffer's first byte came from
  const uint8_t* told_;    // before this byte of the buffer, `stuffed_` zeros were left out
  size_t stuffed_;
};

}  // namespace tfpicpac::jpeg
