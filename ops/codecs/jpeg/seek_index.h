// The seek index: a SeekPoint every `spacing` MCUs, in reading order. It is stored in databases, so version 1
// must stay readable, and its fingerprint computed in the same way. Little-endian:
//
//   u32 version | u32 spacing | u32 fingerprint of the JPEG | point 1 | point 2 | ... | u32 CRC32C of all
//   before point:  u32 bit | i16 DC of each component
#pragma once

#include <optional>
#include <string>

#include "ops/codecs/jpeg/header.h"
#include "ops/codecs/jpeg/stream.h"

namespace tfpicpac::jpeg {

// A view of an index's bytes.
class SeekIndex {
 public:
  // Nothing if the bytes are damaged, of an unknown version, or made for another JPEG.
  static std::optional<SeekIndex> Open(const Header& header, Bytes bytes);

  // The bytes of an index with these points, which are cut or padded to the right number.
  static std::string Seal(const Header& header, int spacing, Bytes points);

  // The number of the last point at or before an MCU.
  int Before(int mcu) const { return mcu / spacing_; }

  // The point at MCU `number` * spacing, or EndOfScan if there is no such MCU. Its values are untrusted.
  SeekPoint Point(int number) const;

 private:
  SeekIndex(const Header& header, const uint8_t* points, int spacing)
      : header_(header), points_(points), spacing_(spacing) {}

  const Header& header_;
  const uint8_t* points_;
  int spacing_;
};

}  // namespace tfpicpac::jpeg
