#include "ops/transforms/window.h"

namespace tfpicpac {
namespace {

SpanSource PixelsOf(const Pieces& pieces, Size frame) {
  return [&pieces, frame](const SpanUser& use) {
    for (const Polygon& piece : pieces) Rasterise(piece, frame, use);
  };
}

}  // namespace

void Rasterise(const Window& window, const SpanUser& use) {
  Unveil(window, PixelsOf(window.pieces, window.frame), use);
}

void Unveil(const Window& window, const SpanSource& spans, const SpanUser& use) {
  if (window.veils.empty()) return spans(use);
  SpanUser filtered = std::cref(use);
  for (const Veil& veil : window.veils) {
    filtered = [&veil, next = std::move(filtered)](int y, int x0, int x1) {
      veil.stencil->Filter(veil.to_stencil, veil.pasted, y, x0, x1, next);
    };
  }
  spans(filtered);
}

void Carry(const Window& window, const SpanSource& spans, const SpanUser& use) {
  if (!window.passage) return Unveil(window, spans, use);
  const Passage& passage = *window.passage;
  const Stencil before([&](const SpanUser& collect) { Unveil(window, spans, collect); });
  const Stencil after = before.Through(*passage.distortion->field);
  const Rect bounds = after.bounds();
  if (bounds.empty()) return;
  const Matrix to_bounds = Matrix::Translation(-bounds.x0, -bounds.y0) * passage.to_field;
  Window next = passage;
  next.pieces = Inside(passage.pieces, Preimage(to_bounds, {bounds.width(), bounds.height()}));
  next.veils.push_back({&after, passage.to_field, true});
  Carry(next, PixelsOf(next.pieces, next.frame), use);
}

std::optional<Point> Carry(const Window& window, Point point) {
  for (const Veil& veil : window.veils) {
    if (!veil.pasted && veil.stencil->Holds(veil.to_stencil(point))) return {};
  }
  if (!window.passage) return point;
  const Passage& passage = *window.passage;
  const Point moved = passage.distortion->field->Invert(point);
  if (!AnyHolds(passage.regions, moved)) return {};
  return Carry(passage, passage.from_field(moved));
}

double ShownArea(const Window& window) {
  double area = 0;
  if (window.plain()) {
    for (const Polygon& piece : window.pieces) area += Area(piece);
  } else {
    Carry(window, PixelsOf(window.pieces, window.frame), [&](int, int x0, int x1) { area += x1 - x0; });
  }
  return area;
}

}  // namespace tfpicpac
