// An image on its way through the steps.
//
// Work that treats each pixel by itself is only queued. It runs when the pixels are next needed, a row at a
// time and in float32, so a chain of colour steps reads and writes memory once and rounds once.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ops/common/dtype.h"
#include "ops/pixels/rgb.h"
#include "ops/resample/planes.h"

namespace tfpicpac {

// What the values mean.
struct Tone {
  float white = 255;
  bool bounded = true;    // whether colour steps keep values in [0, white]
  bool eight_bit = true;  // whether uint8 is enough to hold the image between steps
  bool normalized = false;
  int colours = 3;  // the leading channels; any that follows is opacity
};

// One row of each channel. Loops run to `padded`, a multiple of 8, and the values past `width` mean nothing.
struct Row {
  float* values;
  size_t spacing;
  int y, width, padded;

  float* operator[](int channel) const { return values + channel * spacing; }
};

using RowOp = std::function<void(const Row&)>;

class Canvas {
 public:
  // The queued work may turn the planes into another number of `channels`.
  Canvas(Planes planes, int channels, Tone tone, Arena& arena)
      : tone(tone), channels_(channels), arena_(&arena) {
    Replace(std::move(planes));
  }
  // Has no planes: the first work that is queued must make the rows.
  Canvas(Size size, int channels, Tone tone, Arena& arena)
      : tone(tone), size_(size), channels_(channels), arena_(&arena) {}

  Size size() const { return size_; }
  int channels() const { return channels_; }
  Arena& arena() const { return *arena_; }

  void Then(RowOp op);

  // These two queue work as well, but it is nearly free when it comes first and last: it is then done as rows
  // are loaded and written. The first needs three 8-bit planes and an empty queue.
  void ThenConvertYcbcr() { ycbcr_ = true; }
  void ThenStandardise(const Standard* for_each_channel);

  // Queues value * gain + offset, kept from 0 to 255, if that too can be done as RGB rows are loaded. Returns
  // whether it can.
  bool ThenRamp(float gain, float offset);

  // Whether nothing is queued.
  bool settled() const { return queue_.empty() && !ycbcr_ && !ramp_ && !standards_; }

  // The planes if they are bytes, and nothing is queued but their conversion from YCbCr. Otherwise null.
  const Planes* bytes() const {
    return queue_.empty() && !ramp_ && !standards_ && !planes_.empty() && planes_[0].depth == Depth::kU8
               ? &planes_
               : nullptr;
  }
  bool ycbcr() const { return ycbcr_; }

  // Passes the finished rows to `use`, top first. The canvas is unchanged. With a `step`, it passes one
  // of each run of that many rows, at places that do not keep time with stripes.
  void ForEachRow(const RowOp& use, int step = 1) const;

  // Makes row.y of the finished image, in a row that AllocateRow gave.
  void Finish(const Row& row) const;
  Row AllocateRow() const;

  // These write the finished image without gaps, in a type that Convert takes: channels last, or first.
  void WriteInterleaved(DType type, void* to) const;
  void WritePlanes(DType type, void* to) const;

  // Runs the queue, and returns a plane for each channel.
  const Planes& Settle();

  // Takes the result of work on the settled planes.
  void Replace(Planes planes) {
    size_ = {planes[0].width, planes[0].height};
    planes_ = std::move(planes);
  }

  Tone tone;

 private:
  bool has_three_byte_planes() const { return planes_.size() == 3 && planes_[0].depth == Depth::kU8; }
  ByteRows RowsAt(int y) const;
  void QueueStandards();
  void WriteRgb(uint8_t* to) const;
  // Loads row.y and does all but the standards.
  void RunQueue(const Row& row) const;

  Planes planes_;
  Size size_;
  int channels_;
  // The queued work, in order.
  bool ycbcr_ = false;
  std::optional<Ramp> ramp_;
  std::vector<RowOp> queue_;
  const Standard* standards_ = nullptr;
  Arena* arena_;
};

// Row `y` of a plane as floats, and back. Both may touch up to 7 values past the plane's width in `values`.
void LoadRow(const Pixels& plane, int y, float* values);
void StoreRow(const float* values, const Pixels& plane, int y);

}  // namespace tfpicpac
