// Detections' masks as spans of pixels, which take so little room that those of every window can be held.
#pragma once

#include <optional>

#include "ops/geometry/box_format.h"
#include "ops/tiles/grid.h"

namespace tfpicpac {

// The columns [x0, x1) of row y of the image.
struct MaskSpan {
  int32_t y, x0, x1;
};

// One mask, top row first and from left to right. It points into its owner's array.
struct SpanList {
  const MaskSpan *first = nullptr, *last = nullptr;

  const MaskSpan* begin() const { return first; }
  const MaskSpan* end() const { return last; }
};

// What a detection's mask is stretched over.
enum class MaskFrame { kWindow, kBox };

struct MaskReading {
  explicit MaskReading(const Spec& spec) : format(spec["box_format"]) {
    if (!spec["mask_frame"].null()) frame = spec["mask_frame"].Choice<MaskFrame>({"window", "box"});
  }

  BoxFormat format;
  std::optional<MaskFrame> frame;  // without one, masks must have the window's size
};

// Finds the image's pixels at which `masks`, [windows, n, height, width], are above 0.5 when they are
// interpolated. Returns the spans [count, 3], and how many of them each detection has, [windows, n].
std::vector<Array> FindMaskSpans(const ArrayView<float>& masks, const ArrayView<float>& boxes,
                                 const ArrayView<int32_t>& labels, const TilePlaces& places,
                                 const MaskReading& reading);

// Returns each detection's part of what FindMaskSpans gave. Throws if the two arrays do not fit together.
std::vector<SpanList> SplitSpans(const ArrayView<int32_t>& spans, const ArrayView<int32_t>& counts);

// The IoU of two masks within `zone`, or 0 if neither has a pixel there.
double MaskIou(SpanList a, SpanList b, const Box& zone);

// Sets to 1 the pixels of `mask`, which is stretched over `frame`, whose centres lie in the spans.
void PaintSpans(SpanList spans, const Box& frame, Size size, uint8_t* mask);

}  // namespace tfpicpac
