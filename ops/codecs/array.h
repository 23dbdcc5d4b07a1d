// Uncompressed arrays: PicPac's raw records, .npy files, and the samples inside a TIFF.
#pragma once

#include <optional>

#include "ops/codecs/codec.h"

namespace tfpicpac {

// A stored number, in NumPy's terms.
struct ValueType {
  char kind = 'u';  // 'b' (bool), 'u', 'i' or 'f'
  int size = 1;     // in bytes
  bool big_endian = false;
};

// What the values become: bool is uint8, float16 is float32, and wider integers are int32.
std::optional<Depth> DepthFor(ValueType type);

// The bytes from a value to the one in the next row, column and channel.
struct Strides {
  ptrdiff_t y = 0, x = 0, channel = 0;
};

// A view of values that may be unaligned.
struct StoredArray {
  const uint8_t* data = nullptr;
  int width = 0, height = 0, channels = 1;
  ValueType type;                  // one that has a Depth
  std::optional<Strides> strides;  // none for interleaved rows without gaps
  bool bgr = false;                // the first and third channels are swapped
};

// Whether the first 16 bytes are consistent as the header of a raw array, which has no signature.
bool HasRawHeader(Bytes bytes);

// Both check that the bytes hold the whole array.
StoredArray ParseRaw(Bytes bytes);
StoredArray ParseNpy(Bytes bytes);

ImageInfo Describe(const StoredArray& array);

// As those in codec.h, for an array that came without a header.
ImageInfo Probe(const StoredArray& array, int64_t max_pixels);
Decoded DecodeRegion(const StoredArray& array, const ImageInfo& info, Rect region, Arena& arena);

// Throws if an integer does not fit its Depth.
Pixels CopyRegion(const StoredArray& array, Rect region, Arena& arena);

}  // namespace tfpicpac
