// Samples whose parts lie in columns, such as NumPy arrays or tensors, where a database has them in records.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ops/codecs/array.h"
#include "ops/labels/annotation.h"

namespace tfpicpac {

// An image before decoding: encoded bytes, or else an array.
struct StoredImage {
  Bytes bytes;
  std::optional<StoredArray> array;
  uint64_t stamp = 0;                           // changes when a plain file does
  std::shared_ptr<const FileParts> parts = {};  // in place of `bytes`, for a large TIFF
};

// Each function reads one row's part, and may run on several threads at once. It is empty if the table lacks
// that part.
struct SampleTable {
  using Images = std::function<StoredImage(int64_t row, Arena& arena)>;
  using Values = std::function<Bytes(int64_t row)>;  // as Record::Column gives them

  int64_t count = 0;
  std::function<std::string(int64_t row)> place;  // names the row in a message
  Images images;
  std::map<std::string, Images, std::less<>> named_images;
  std::function<std::vector<Object>(int64_t row, Size upright)> objects;
  std::function<float(int64_t row)> labels;
  Values filenames;
  std::vector<Values> columns;
};

// The images of one shape that start with `first`, and lie `stride` bytes apart.
inline SampleTable::Images StackedImages(const StoredArray& first, ptrdiff_t stride) {
  return [=](int64_t row, Arena&) {
    StoredImage image{{}, first};
    image.array->data += row * stride;
    return image;
  };
}

}  // namespace tfpicpac
