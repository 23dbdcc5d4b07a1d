// Laying one image on another. Each function throws if the partner's values are not of the canvas's kind.
#pragma once

#include <memory>

#include "ops/geometry/stencil.h"
#include "ops/pixels/canvas.h"

namespace tfpicpac {

// Returns a canvas of `size` that has the image with its top left at (x, y), and any values elsewhere.
Canvas Mount(Canvas image, int x, int y, Size size);

// Lays `partner` on the canvas with its top left at (x, y). It must lie wholly inside. If a convex polygon is
// `shown`, only its pixels are laid. It may write to the planes, so they must be the canvas's own.
void Overlay(Canvas& canvas, Canvas partner, int x, int y, float opacity, const Polygon& shown = {});

// The same for the pixels of a stencil. The partner spans its bounds.
void Overlay(Canvas& canvas, Canvas partner, std::shared_ptr<const Stencil> stencil);

}  // namespace tfpicpac
