// Finding seek points in a scan that has no index, in all lanes at once.
//
// A Huffman decoder that starts at any bit reads nonsense at first, but soon falls into step with the true
// codes (Klein and Wiseman, 2003). So each lane skims its own share of the scan from a guess. The lane before
// it goes on into that share until both end an MCU at the same bit, which fixes the later lane's MCU numbers
// and DC values.
#pragma once

#include <functional>

#include "ops/codecs/jpeg/stream.h"
#include "ops/common/arena.h"

namespace tfpicpac::jpeg {

using PointUser = std::function<void(const SeekPoint&)>;

// Passes on points in order, at most `stride` MCUs apart, until one is at or past `end_mcu`. Returns false if
// it stops sooner, as it does before damage. The lanes are idle before and after.
bool Survey(const Header& header, Lanes& lanes, int end_mcu, int stride, const PointUser& use, Arena& arena);

}  // namespace tfpicpac::jpeg
