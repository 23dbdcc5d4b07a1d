#include "ops/transforms/masks.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "ops/common/simd.h"
#include "ops/geometry/fold.h"
#include "ops/geometry/warp.h"
#include "ops/resample/remapping.h"

namespace tfpicpac {
namespace {

bool Reflects(Border border) { return border == Border::kReflect || border == Border::kSymmetric; }

// The sample that covers a coordinate. Ties fall as they do for images.
int Nearest(double coordinate, int count, Border border) {
  // In this order, min and max also turn the NaN at a perspective's horizon into a valid position.
  const double at = coordinate + 1e-9;
  if (!Reflects(border)) return static_cast<int>(std::min(std::max(0.0, at), count - 1.0));
  return BorderedIndex(std::floor(std::min(std::max(-1e15, at), 1e15)), count, border);
}

// The pixels of its stored mask that a placement shows, and one more all round against rounding.
Rect ShownRegion(const Placement& placement) {
  std::optional<Box> box;
  for (const Polygon& piece : placement.pieces) {
    for (const Point& corner : Mapped(placement.to_source, piece)) Grow(box, corner);
  }
  const auto [width, height] = placement.sample->upright_size();
  const Box shown = box.value_or(Box());
  return Enclose({shown.x0 - 1, shown.y0 - 1, shown.x1 + 1, shown.y1 + 1}, {0, 0, width, height});
}

template <typename From, typename To>
void SampleAligned(const Pixels& from, const Matrix& to_source, Border border, const Window& window,
                   const Pixels& to, Arena& arena) {
  int32_t* columns = arena.Allocate<int32_t>(to.width);
  for (int x = 0; x < to.width; ++x) columns[x] = Nearest(to_source({x + 0.5, 0}).x, from.width, border);
  Rasterise(window, [&](int y, int x0, int x1) {
    const From* __restrict in = from.Row<From>(Nearest(to_source({0, y + 0.5}).y, from.height, border));
    To* __restrict out = to.Row<To>(y);
    const int32_t* __restrict at = columns;
#pragma GCC unroll 8
    for (int x = x0; x < x1; ++x) out[x] = static_cast<To>(in[at[x]]);
  });
}

// For a border that does not reflect. Finding a row's positions before fetching lets the first loop
// vectorise.
template <typename From, typename To>
void SampleTurned(const Pixels& from, const Matrix& to_source, const Window& window, const Pixels& to,
                  Arena& arena) {
  int32_t *columns = arena.Allocate<int32_t>(to.width), *rows = arena.Allocate<int32_t>(to.width);
  Rasterise(window, [&](int y, int x0, int x1) {
    Vectorized([=] {
#pragma GCC ivdep
      for (int x = x0; x < x1; ++x) {
        const Point p = to_source({x + 0.5, y + 0.5});
        columns[x] = Nearest(p.x, from.width, Border::kEdge);
        rows[x] = Nearest(p.y, from.height, Border::kEdge);
      }
      To* __restrict out = to.Row<To>(y);
      for (int x = x0; x < x1; ++x) out[x] = static_cast<To>(from.Row<From>(rows[x])[columns[x]]);
    });
  });
}

template <typename From, typename To>
void SampleNearest(const Pixels& from, const Matrix& to_source, Border border, const Window& window,
                   const Pixels& to, Arena& arena) {
  if (to_source.KeepsAxes()) return SampleAligned<From, To>(from, to_source, border, window, to, arena);
  if (!Reflects(border)) return SampleTurned<From, To>(from, to_source, window, to, arena);
  Rasterise(window, [&](int y, int x0, int x1) {
    for (int x = x0; x < x1; ++x) {
      const Point p = to_source({x + 0.5, y + 0.5});
      to.Row<To>(y)[x] = static_cast<To>(
          from.Row<From>(Nearest(p.y, from.height, border))[Nearest(p.x, from.width, border)]);
    }
  });
}

[[noreturn]] void RefuseNarrowing() {
  Fail(ErrorKind::kBadArgument, "its mask has values that uint8 cannot hold; pass mask_dtype=\"int32\"");
}

// The largest first, so that a table does not hide the cup on it, nor a crowd the people who are labelled one
// by one. Of equal ones, those that are ignored go underneath, and otherwise the earlier.
std::vector<const Object*> DrawingOrder(const Sample& sample, const ObjectRules& rules) {
  std::vector<std::tuple<double, bool, const Object*>> ranked;
  for (const Object& object : sample.objects()) {
    const double area = std::round(CoveredArea(object, sample.upright_size()));
    ranked.emplace_back(-area, !rules.Ignores(object), &object);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<const Object*> order;
  for (const auto& [area, counts, object] : ranked) order.push_back(object);
  return order;
}

// What the parts of one mask share.
struct Painting {
  const MaskOptions& options;
  Arena& arena;
  // The mask that each step with a border starts from. The margins of all later steps show it too.
  std::map<std::pair<const Plan*, size_t>, Pixels> inputs;
};

// Paints the frame that `passage` leads out of or, without one, the output.
template <typename T>
void PaintAll(const Layout& layout, const Passage* passage, const Pixels& mask, Painting& painting);

template <typename T>
void Paint(const Placement& placement, const Pixels& mask, Painting& painting) {
  const MaskOptions& options = painting.options;
  if (!options.rules) {
    const Layer part = placement.sample->mask(ShownRegion(placement), options.name);
    const Pixels& stored = part.pixels;
    const Matrix to_part = Matrix::Translation(-part.left, -part.top) * placement.to_source;
    if (stored.depth != Depth::kU8 && mask.depth == Depth::kU8) RefuseNarrowing();
    const auto sample = stored.depth == Depth::kU8 ? SampleNearest<uint8_t, T> : SampleNearest<int32_t, T>;
    return sample(stored, to_part, Border::kConstant, placement, mask, painting.arena);
  }
  int32_t value = 0;
  const SpanUser draw = [&](int y, int x0, int x1) {
    std::fill(mask.Row<T>(y) + x0, mask.Row<T>(y) + x1, value);
  };
  Rasterise(placement, draw);
  const ObjectRules& rules = *options.rules;
  for (const Object* object : DrawingOrder(*placement.sample, rules)) {
    if (!placement.Brings(*object)) continue;
    value = rules.Ignores(*object) ? options.fill : rules.Class(*object, *placement.sample) + 1;
    if (value != static_cast<T>(value)) RefuseNarrowing();
    Unveil(placement, [&](const SpanUser& use) { RasteriseInFrame(*object, placement, use); }, draw);
  }
}

template <typename T>
void Paint(const Margin& margin, const Pixels& mask, Painting& painting) {
  Pixels& input = painting.inputs[{margin.plan, margin.action}];
  if (!input.data) {
    const Layout before = Trace(*margin.plan, margin.action);
    const ImageInfo& info = margin.plan->sample().info;
    const auto [width, height] = before.size;
    if (int64_t{width} * height > info.max_pixels) CheckRegionSize(info, width, height);
    input = Pixels::Allocate(painting.arena, before.size.width, before.size.height, 1, mask.depth);
    PaintAll<T>(before, nullptr, input, painting);
  }
  SampleNearest<T, T>(input, margin.to_input, margin.border, margin, mask, painting.arena);
}

// Paints the passage's window with what the distortion makes of its `input`.
template <typename T>
void Paint(const Passage& passage, const Pixels& input, int32_t fill, const Pixels& mask, Arena& arena) {
  const Pixels distorted = RemapLabels(input, *passage.distortion, fill, arena);
  SampleNearest<T, T>(distorted, passage.to_field, Border::kConstant, passage, mask, arena);
}

Pixels AllocateInput(const Passage& passage, Depth depth, Arena& arena) {
  const Size size = passage.distortion->field->size();
  return Pixels::Allocate(arena, size.width, size.height, 1, depth);
}

// Calls `use` with each margin and placement in the frame that `passage` leads out of, and `enter` with each
// passage that leads into it.
template <typename Use, typename Enter>
void ForEachPart(const Layout& layout, const Passage* passage, Use use, Enter enter) {
  for (const Margin& margin : layout.margins) {
    if (margin.passage == passage) use(margin);
  }
  for (const Placement& placement : layout.placements) {
    if (placement.passage == passage) placement.sample->WithErrorContext([&] { use(placement); });
  }
  for (const auto& earlier : layout.passages) {
    if (earlier->passage == passage) enter(*earlier);
  }
}

template <typename T>
void PaintAll(const Layout& layout, const Passage* passage, const Pixels& mask, Painting& painting) {
  // Only what the first piece leaves is filled, since it is often everything.
  T* const all = mask.Row<T>(0);
  T* filled = all;
  const T fill = static_cast<T>(painting.options.fill);
  const Placement& own = layout.placements[0];
  if (own.passage == passage && own.veils.empty() && !own.pieces.empty()) {
    Rasterise(own.pieces[0], own.frame, [&](int y, int x0, int x1) {
      std::fill(filled, mask.Row<T>(y) + x0, fill);
      filled = mask.Row<T>(y) + x1;
    });
  }
  std::fill(filled, all + size_t(mask.width) * mask.height, fill);
  const auto paint = [&](const auto& part) {
    if (part.opacity != 1) {
      Fail(ErrorKind::kBadArgument,
           "MixUp gives a pixel two classes, which only one-hot masks can hold, and ",
           "only if no later step has a border other than \"constant\"");
    }
    Paint<T>(part, mask, painting);
  };
  ForEachPart(layout, passage, paint, [&](const Passage& earlier) {
    const Pixels input = AllocateInput(earlier, mask.depth, painting.arena);
    PaintAll<T>(layout, &earlier, input, painting);
    Paint<T>(earlier, input, fill, mask, painting.arena);
  });
}

// A frame's one-hot mask, while its parts are added.
struct OneHot {
  OneHot(Size size, int classes, float* shares, Arena& arena)
      : size(size), classes(classes), shares(shares), covered(arena.Allocate<float>(count())) {
    std::fill_n(shares, count() * classes, 0.f);
    std::fill_n(covered, count(), 0.f);
  }

  size_t count() const { return size_t(size.width) * size.height; }

  Size size;
  int classes;
  float* shares;
  float* covered;  // the opacity of all that each pixel shows
};

void AddAll(const Layout& layout, const Passage* passage, const OneHot& mask, Painting& painting) {
  Arena& arena = painting.arena;
  const int width = mask.size.width, classes = mask.classes;
  const Pixels values = Pixels::Allocate(arena, width, mask.size.height, 1, Depth::kI32);
  const auto for_each_value = [&](const Window& window, auto use) {
    Rasterise(window, [&](int y, int x0, int x1) {
      for (int x = x0; x < x1; ++x) use(size_t(y) * width + x, values.Row<int32_t>(y)[x]);
    });
  };
  const auto add = [&](const auto& part) {
    Paint<int32_t>(part, values, painting);
    for_each_value(part, [&, opacity = float(part.opacity)](size_t i, int32_t value) {
      mask.covered[i] += opacity;
      if (value >= 0 && value < classes) {
        mask.shares[i * classes + value] += opacity;
      } else if (value != 255 && value != 65535 && value != painting.options.fill) {
        Fail(ErrorKind::kBadArgument, "its mask has the value ", value, ", but one_hot_masks has only ",
             classes, " classes");
      }
    });
  };
  ForEachPart(layout, passage, add, [&](const Passage& earlier) {
    // The input's pixels are numbered, and moving the numbers tells where each pixel's shares come from.
    const Pixels numbers = AllocateInput(earlier, Depth::kI32, arena);
    const size_t count = size_t(numbers.width) * numbers.height;
    if (count > INT32_MAX) Fail(ErrorKind::kBadData, "it has too many pixels to distort as a one-hot mask");
    std::iota(numbers.Row<int32_t>(0), numbers.Row<int32_t>(0) + count, 0);
    const OneHot input({numbers.width, numbers.height}, classes, arena.Allocate<float>(count * classes),
                       arena);
    AddAll(layout, &earlier, input, painting);
    Paint<int32_t>(earlier, numbers, -1, values, arena);
    for_each_value(earlier, [&](size_t i, int64_t from) {
      if (from < 0) return;
      mask.covered[i] += input.covered[from];
      for (int c = 0; c < classes; ++c) mask.shares[i * classes + c] += input.shares[from * classes + c];
    });
  });
}

}  // namespace

void PaintMask(const Layout& layout, const MaskOptions& options, const Pixels& mask, Arena& arena) {
  Painting painting{options, arena, {}};
  (mask.depth == Depth::kU8 ? PaintAll<uint8_t> : PaintAll<int32_t>)(layout, nullptr, mask, painting);
}

void PaintOneHot(const Layout& layout, const MaskOptions& options, int classes, float* shares, Arena& arena) {
  Painting painting{options, arena, {}};
  const OneHot mask(layout.size, classes, shares, arena);
  AddAll(layout, nullptr, mask, painting);
  if (options.fill < 0 || options.fill >= classes) return;
  for (size_t i = 0; i < mask.count(); ++i) {
    const float uncovered = 1 - mask.covered[i];
    if (uncovered > 1e-6f) shares[i * classes + options.fill] += uncovered;
  }
}

}  // namespace tfpicpac
