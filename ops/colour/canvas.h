// An image on its way through the steps.
//
// Work that treats each pixel by itself is only queued. It runs when the pixels are next needed, a row at a
// time and in float32, so a chain of colour steps reads and writes memory once and rounds once.
#pragma once

#include <functional>
#include <vector>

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
      : tone(tone), planes_(std::move(planes)), channels_(channels), arena_(&arena) {}

  Size size() const { return {planes_[0].width, planes_[0].height}; }
  int channels() const { return channels_; }
  Arena& arena() const { return *arena_; }

  void Then(RowOp op) { queue_.push_back(std::move(op)); }

  // Passes the finished rows to `use`, top first. The canvas is unchanged.
  void ForEachRow(const RowOp& use) const;

  // Runs the queue, and returns a plane for each channel.
  const Planes& Settle();

  // Takes the result of work on the settled planes.
  void Replace(Planes planes) { planes_ = std::move(planes); }

  Tone tone;

 private:
  Planes planes_;
  int channels_;
  std::vector<RowOp> queue_;
  Arena* arena_;
};

// Row `y` of a plane as floats, and back. Both may touch up to 7 values past the plane's width in `values`.
void LoadRow(const Pixels& plane, int y, float* values);
void StoreRow(const float* values, const Pixels& plane, int y);

}  // namespace tfpicpac
