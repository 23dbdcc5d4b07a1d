// Inflates Deflate streams (RFC 1951). Photos are mostly literals and short matches in no order that a
// processor can predict, so this works in two passes without such branches: lanes.h reads symbols, and
// tokens.h expands them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "ops/common/bytes.h"

namespace tfpicpac::deflate {

// This many bytes past the end of a stream are read, and past the end of the output are written.
constexpr size_t kSlack = 384;

// Whether a stream starts as zlib's do: with Deflate, a window of at most 32 KiB and no preset dictionary.
bool HasZlibHeader(Bytes stream);
constexpr size_t kZlibHeaderSize = 2;

// Writes the first `size` bytes that the stream holds. Returns false if it is damaged or ends before them.
bool InflateStart(Bytes stream, uint8_t* to, size_t size);

// Returns the length of the stream, if it is sound and holds exactly `size` bytes.
std::optional<size_t> InflateAll(Bytes stream, uint8_t* to, size_t size);

}  // namespace tfpicpac::deflate
