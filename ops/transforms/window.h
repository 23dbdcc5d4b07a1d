// Where part of an image lies, and its way from there to the output.
//
// Warps take straight lines to straight lines, so a part is convex pieces. Two actions break that. A cut-out
// has any shape, so it veils the pieces pixel by pixel. A distortion bends them, so they are kept in a frame
// of their own, the distortion's input, and reach the output through a passage.
#pragma once

#include <optional>
#include <vector>

#include "ops/geometry/region.h"
#include "ops/geometry/stencil.h"

namespace tfpicpac {

struct Passage;

struct Veil {
  const Stencil* stencil;
  Matrix to_stencil;  // from the frame
  bool pasted;        // whether only what lies on the stencil is seen, or only what lies off it
};

struct Window {
  Size frame;     // the input of the next distortion, or else the output
  Pieces pieces;  // in the frame: what no step before that has cropped away or pasted over
  std::vector<Veil> veils;
  const Passage* passage = nullptr;  // that distortion's

  // Whether the pieces are the very part of the output that shows it.
  bool plain() const { return veils.empty() && !passage; }
};

// The window that shows a distortion's result.
struct Passage : Window {
  const Distortion* distortion;
  Matrix to_field, from_field;  // between the frame and that result
  std::vector<Region> regions;  // the pieces, in that result
};

// The frame's pixels that the window shows.
void Rasterise(const Window& window, const SpanUser& use);

// Those of the frame's `spans`, which lie in the pieces, that no veil hides.
void Unveil(const Window& window, const SpanSource& spans, const SpanUser& use);

// The output's pixels that show those.
void Carry(const Window& window, const SpanSource& spans, const SpanUser& use);

// Where the output shows a point of the pieces, if it does. A pasted object keeps the points just off its
// outline, so only what lies over a point hides it.
std::optional<Point> Carry(const Window& window, Point point);

// The area of the output that shows the window.
double ShownArea(const Window& window);

}  // namespace tfpicpac
