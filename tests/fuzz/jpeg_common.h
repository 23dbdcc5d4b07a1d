// What the two JPEG harnesses share.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>

#include "ops/codecs/codec.h"
#include "tests/fuzz/require.h"

namespace tfpicpac::fuzz {

constexpr int64_t kMaxPixels = 1 << 20;  // larger images take longer, and reach no more code

// The first bytes of an input.
struct Choices {
  uint8_t x0, y0, x1, y1;  // the region's insets, in 256ths of what is left
  uint8_t shrink_bits : 2, exact : 1, grey : 1, narrow : 1, unsealed : 1;

  DecodeRequest Request(int width, int height) const {
    DecodeRequest request;
    const int left = width * x0 / 256, top = height * y0 / 256;
    request.region = {left, top, width - (width - left) * x1 / 256, height - (height - top) * y1 / 256};
    request.exact = exact;
    request.shrink = exact ? 1 : 1 << shrink_bits;
    request.grey = grey;
    return request;
  }
};

// A copy in a block of its own exact size, so that the sanitizer sees a read of even one byte outside it.
class Fenced {
 public:
  explicit Fenced(Bytes bytes) : data_(new char[bytes.size()]), size_(bytes.size()) {
    std::copy(bytes.begin(), bytes.end(), data_.get());
  }
  operator Bytes() const { return {data_.get(), size_}; }

 private:
  std::unique_ptr<char[]> data_;
  size_t size_;
};

// Whether every sample of `part` is in `whole`, with the same value. Reads them all.
inline bool IsPartOf(const Decoded& part, const Decoded& whole) {
  if (part.layers.size() != whole.layers.size()) return false;
  for (size_t i = 0; i < part.layers.size(); ++i) {
    const Pixels &a = part.layers[i].pixels, &b = whole.layers[i].pixels;
    const int left = part.layers[i].left - whole.layers[i].left,
              top = part.layers[i].top - whole.layers[i].top;
    if (left < 0 || top < 0 || left + a.width > b.width || top + a.height > b.height) return false;
    for (int y = 0; y < a.height; ++y) {
      if (std::memcmp(a.Row(y), b.Row(top + y) + left * b.channels, a.width * a.channels)) return false;
    }
  }
  return true;
}

}  // namespace tfpicpac::fuzz
