#include "ops/tiles/masks.h"

#include <cmath>

#include "ops/geometry/boxes.h"

namespace tfpicpac {
namespace {

// The first of `count` cells, stretched from `low` to `high`, whose centre is at or past `at`.
int FirstCell(double at, double low, double high, int count) {
  return std::clamp<double>(std::ceil((at - low) / (high - low) * count - 0.5), 0, count);
}

// The two samples of a mask that a pixel lies between.
struct Between {
  int64_t first, second;
  float share;  // of the second

  Between(int pixel, double low, double high, int64_t count) {
    const double at = std::clamp<double>((pixel + 0.5 - low) * (count / (high - low)) - 0.5, 0, count - 1);
    first = at, second = std::min(first + 1, count - 1), share = at - first;
  }

  float Mix(float a, float b) const { return share == 0 ? a : a * (1 - share) + b * share; }
  float Of(const float* row) const { return Mix(row[first], row[second]); }
};

// Appends the spans of one mask, which is stretched over `frame`, as far as they lie in `window`.
void AddSpans(const float* mask, int64_t height, int64_t width, const Box& frame, TileWindow window,
              std::vector<MaskSpan>& spans) {
  const auto pixel = [](double at, int low, int high) { return low + FirstCell(at, low, high, high - low); };
  const int left = pixel(frame.x0, window.x0, window.x1), right = pixel(frame.x1, window.x0, window.x1);
  const int top = pixel(frame.y0, window.y0, window.y1), bottom = pixel(frame.y1, window.y0, window.y1);
  std::vector<Between> columns;
  for (int x = left; x < right; ++x) columns.emplace_back(x, frame.x0, frame.x1, width);
  const auto is_set = [](float value) { return value > 0.5f; };
  for (int y = top; y < bottom; ++y) {
    const Between rows(y, frame.y0, frame.y1, height);
    const float *upper = mask + rows.first * width, *lower = mask + rows.second * width;
    if (std::none_of(upper, lower + width, is_set)) continue;
    bool inside = false;
    for (int x = left; x < right; ++x) {
      const Between& column = columns[x - left];
      const bool was_inside = inside;
      inside = is_set(rows.Mix(column.Of(upper), column.Of(lower)));
      if (inside && !was_inside) spans.push_back({y, x, x});
      if (inside) ++spans.back().x1;
    }
  }
}

double WidthWithin(const MaskSpan& span, const Box& zone) {
  return Intersection({1.0 * span.x0, 1.0 * span.y, 1.0 * span.x1, span.y + 1.0}, zone);
}

}  // namespace

std::vector<Array> FindMaskSpans(const ArrayView<float>& masks, const ArrayView<float>& boxes,
                                 const ArrayView<int32_t>& labels, const TilePlaces& places,
                                 const MaskReading& reading) {
  if (masks.rank() != 4 || labels.shape != Shape{masks.shape[0], masks.shape[1]} ||
      boxes.shape != Joined(labels.shape, {4}) || !masks.shape[2] || !masks.shape[3]) {
    Fail(ErrorKind::kBadArgument, "masks must have the shape (windows, n, height, width), but have ",
         Tuple(masks.shape), " where boxes have ", Tuple(boxes.shape), " and labels ", Tuple(labels.shape));
  }
  places.Check("masks", masks.shape);
  const int64_t height = masks.shape[2], width = masks.shape[3];
  if (!reading.frame && (height != places.window.height || width != places.window.width)) {
    Fail(ErrorKind::kBadArgument, "the masks are ", Tuple({height, width}), " but the window is ",
         Tuple({places.window.height, places.window.width}),
         "; pass mask_frame=\"window\" if each spans the window, as YOLO's do, or mask_frame=\"box\" if each "
         "spans its box, as Mask R-CNN's do");
  }
  std::vector<MaskSpan> spans;
  Array counts = FilledArray(DType::kInt32, labels.shape, 0);
  for (int64_t tile = 0, at = 0; tile < labels.shape[0]; ++tile) {
    const TileWindow window = places.Window(tile);
    for (int64_t i = 0; i < labels.shape[1]; ++i, ++at) {
      const Box box = reading.format.Read(boxes.data + 4 * at, places.window);
      if (labels.data[at] < 0 || !HasArea(box)) continue;
      const Box frame = reading.frame == MaskFrame::kBox ? box : Spanning({0, 0}, places.window.corners()[2]);
      const size_t before = spans.size();
      AddSpans(masks.data + at * height * width, height, width, Shifted(frame, window.x0, window.y0), window,
               spans);
      counts.values<int32_t>()[at] = spans.size() - before;
    }
  }
  return {CopiedArray(DType::kInt32, {int64_t(spans.size()), 3}, spans.data()), counts};
}

std::vector<SpanList> SplitSpans(const ArrayView<int32_t>& spans, const ArrayView<int32_t>& counts) {
  const auto refuse = [] { Fail(ErrorKind::kBadArgument, "the masks' spans do not fit their counts"); };
  if (spans.rank() != 2 || spans.shape[1] != 3 || counts.rank() != 2) refuse();
  const MaskSpan* next = reinterpret_cast<const MaskSpan*>(spans.data);
  const MaskSpan* const end = next + spans.shape[0];
  std::vector<SpanList> lists;
  for (int64_t i = 0; i < counts.shape[0] * counts.shape[1]; ++i) {
    if (counts.data[i] < 0 || counts.data[i] > end - next) refuse();
    lists.push_back({next, next + counts.data[i]});
    next += counts.data[i];
  }
  return lists;
}

double MaskIou(SpanList a, SpanList b, const Box& zone) {
  double total = 0, shared = 0;
  for (const SpanList mask : {a, b}) {
    for (const MaskSpan& span : mask) total += WidthWithin(span, zone);
  }
  for (const MaskSpan *p = a.begin(), *q = b.begin(); p != a.end() && q != b.end();) {
    if (p->y == q->y) shared += WidthWithin({p->y, std::max(p->x0, q->x0), std::min(p->x1, q->x1)}, zone);
    const MaskSpan*& earlier = std::pair(p->y, p->x1) < std::pair(q->y, q->x1) ? p : q;
    ++earlier;
  }
  return total > shared ? shared / (total - shared) : 0;
}

void PaintSpans(SpanList spans, const Box& frame, Size size, uint8_t* mask) {
  const auto column = [&](double x) { return FirstCell(x, frame.x0, frame.x1, size.width); };
  const auto row = [&](double y) { return FirstCell(y, frame.y0, frame.y1, size.height); };
  for (const MaskSpan& span : spans) {
    const int left = column(span.x0), right = column(span.x1);
    for (int64_t y = row(span.y), bottom = row(span.y + 1.0); y < bottom; ++y) {
      std::fill_n(mask + y * size.width + left, right - left, 1);
    }
  }
}

}  // namespace tfpicpac
