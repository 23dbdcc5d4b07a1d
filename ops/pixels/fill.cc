#include "ops/pixels/fill.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "ops/pixels/pointwise.h"

namespace tfpicpac {
namespace {

// The columns of row `y` whose centres lie at least `depth` inside every side.
std::pair<int, int> Span(const Outline& outline, int y, int width, double depth) {
  double begin = 0, end = width;
  for (const HalfPlane& side : outline.sides) {
    const double spare = side.Distance({0.5, y + 0.5}) - depth;  // at column 0
    if (std::abs(side.a) < 1e-12) {
      if (spare < 0) return {0, 0};
    } else if (side.a > 0) {
      begin = std::max(begin, std::ceil(-spare / side.a));
    } else {
      end = std::min(end, std::floor(-spare / side.a) + 1);
    }
  }
  return begin < end ? std::pair<int, int>(begin, end) : std::pair(0, 0);
}

// The pixels inside an outline that runs along their edges, as that of a pad or a crop does.
std::optional<Rect> AsRect(const Outline& outline, Size size) {
  Rect rect{0, 0, size.width, size.height};
  for (const HalfPlane& side : outline.sides) {
    const bool upright = side.b == 0;
    const double inwards = upright ? side.a : side.b, at = -side.c * inwards;
    if (std::abs(inwards) != 1 || (!upright && side.a != 0) || !(std::abs(at - std::rint(at)) < 1e-6))
      return {};
    const int line = std::clamp<double>(std::rint(at), 0, upright ? size.width : size.height);
    int& edge = inwards > 0 ? (upright ? rect.x0 : rect.y0) : (upright ? rect.x1 : rect.y1);
    edge = inwards > 0 ? std::max(edge, line) : std::min(edge, line);
  }
  return rect.empty() ? Rect() : rect;
}

// Where a row is inside an outline: it is partly so from `begin` to `end`, and wholly in a part of that.
struct Crossing {
  int begin, end, whole_begin, whole_end;
};

class Filler {
 public:
  Filler(const Outline& outline, Size size)
      : outline_(outline), rect_(AsRect(outline, size)), width_(size.width) {}

  // `channel(c)` gives the values of row `y`, and `fill(c)` what to put there.
  template <typename Channel, typename Fill>
  void FillRow(int y, int channels, Channel channel, Fill fill) const {
    const auto [begin, end, whole_begin, whole_end] = Cross(y);
    for (int c = 0; c < channels; ++c) {
      std::fill(channel(c), channel(c) + begin, fill(c));
      std::fill(channel(c) + end, channel(c) + width_, fill(c));
    }
    if (rect_) return;
    for (int x = begin; x < end; ++x) {
      if (x == whole_begin && whole_begin < whole_end) {
        x = whole_end - 1;
        continue;
      }
      float cover = 1;
      for (const HalfPlane& side : outline_.sides)
        cover *= std::min(0.5 + side.Distance({x + 0.5, y + 0.5}), 1.0);
      for (int c = 0; c < channels; ++c) {
        const float value = channel(c)[x] * cover + fill(c) * (1 - cover);
        channel(c)[x] = std::is_integral_v<decltype(fill(c))> ? value + 0.5f : value;
      }
    }
  }

 private:
  Crossing Cross(int y) const {
    if (rect_)
      return y < rect_->y0 || y >= rect_->y1 ? Crossing{}
                                             : Crossing{rect_->x0, rect_->x1, rect_->x0, rect_->x1};
    // Nearest sampling promises to make no new values, so its edge is hard.
    const double blend = outline_.sampling->interpolation == Interpolation::kNearest ? 0 : 0.5 - 1e-4;
    const auto [begin, end] = Span(outline_, y, width_, -blend);
    const auto [whole_begin, whole_end] = Span(outline_, y, width_, blend);
    return {begin, end, whole_begin, whole_end};
  }

  Outline outline_;
  std::optional<Rect> rect_;
  int width_;
};

// The fill as it would stand in the canvas's planes of bytes, if it can do so exactly.
std::optional<std::vector<uint8_t>> AsBytes(const std::vector<float>& fill, const Canvas& canvas) {
  const auto is_byte = [](float v) { return v >= 0 && v <= 255 && v == static_cast<int>(v); };
  if (!canvas.bytes() || !std::all_of(fill.begin(), fill.end(), is_byte)) return std::nullopt;
  std::vector<uint8_t> bytes(canvas.channels());
  for (int c = 0; c < canvas.channels(); ++c) bytes[c] = ForChannel(fill, c);
  if (!canvas.ycbcr()) return bytes;
  if (bytes[1] != bytes[0] || bytes[2] != bytes[0]) return std::nullopt;
  bytes[1] = bytes[2] = 128;
  return bytes;
}

}  // namespace

void FillOutside(Canvas& canvas, const Outline& outline) {
  const std::vector<float>& fill = outline.sampling->fill;
  const int channels = canvas.channels();
  CheckPerChannel(fill, channels, "fill");
  Filler filler(outline, canvas.size());
  // Painting the bytes themselves leaves the queue empty, which is the fastest way to the output.
  if (const auto bytes = AsBytes(fill, canvas)) {
    const Pixels* const planes = canvas.bytes()->data();
    for (int y = 0; y < canvas.size().height; ++y) {
      filler.FillRow(
          y, channels, [=](int c) { return planes[c].Row(y); },
          [values = bytes->data()](int c) { return values[c]; });
    }
    return;
  }
  canvas.Then([filler = std::move(filler), &fill, channels](const Row& row) {
    filler.FillRow(
        row.y, channels, [&](int c) { return row[c]; }, [&](int c) { return ForChannel(fill, c); });
  });
}

}  // namespace tfpicpac
