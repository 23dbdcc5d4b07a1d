// The markers of a JPEG file, and where its scans lie (ITU-T T.81, annex B).
#pragma once

#include <optional>
#include <vector>

#include "ops/common/bytes.h"

namespace tfpicpac::jpeg {

constexpr int kMaxComponents = 3;
constexpr int kMaxTables = 4;  // of each kind
// Every scan walks the whole image, however short it is. Encoders write about ten.
constexpr int kMaxScans = 256;

struct Component {
  int blocks_x = 1, blocks_y = 1;  // in one MCU
  int first_block = 0;             // within the MCU
  int sub_x = 1, sub_y = 1;        // pixels to a sample
  int dc_table = 0, ac_table = 0;
  Bytes quantizer;  // 64 values in zigzag order, of one byte or two (big-endian) each
};

// One pass of a progressive file.
struct Scan {
  int count, components[kMaxComponents];
  Bytes tables[kMaxComponents];  // for each of those
  int first, last;               // its band of zigzag positions: the DC alone, or others of one component
  int low_bit;                   // of the coefficients; later scans add the lower ones, one each
  bool refines;                  // whether it is such a later scan
  int restart_interval;
  Bytes data;  // a marker follows it
};

// It points into the file's bytes. An MCU is the unit of the scan: a few blocks of each component that cover
// the same pixels. MCUs are numbered in reading order.
struct Header {
  int width = 0, height = 0;
  int num_components = 0;  // Y, or Y, Cb and Cr
  Component components[kMaxComponents];
  int mcu_width = 8, mcu_height = 8;  // pixels
  int mcu_blocks = 0;
  int mcus_x = 0, mcus_y = 0;
  int restart_interval = 0;                            // MCUs; 0 for none
  Bytes dc_tables[kMaxTables], ac_tables[kMaxTables];  // 16 counts of codes by length, then the symbols
  Bytes scan;               // from the first coded byte through the last EOI marker
  std::vector<Scan> scans;  // in its place, in a progressive file

  int num_mcus() const { return mcus_x * mcus_y; }
};

// Nothing, unless the file is well formed, sequential, Huffman coded, 8-bit, in one scan, and grey or YCbCr
// with chroma at full or half resolution each way.
std::optional<Header> ParseHeader(Bytes file);

// The same, but the file may also be progressive, if its scans bring each bit of each coefficient once.
std::optional<Header> ParseAnyHeader(Bytes file);

constexpr int DivideUp(int value, int divisor) { return (value + divisor - 1) / divisor; }

}  // namespace tfpicpac::jpeg
