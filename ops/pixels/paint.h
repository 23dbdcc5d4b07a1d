// Putting new values over an image's own: fills, noise, erased patches and other images.
#pragma once

#include <cstdint>
#include <vector>

#include "ops/geometry/fold.h"
#include "ops/geometry/stencil.h"
#include "ops/pixels/canvas.h"

namespace tfpicpac {

// Paints the outline's fill outside it. Pixels on the line are blended by how far they are covered.
// It may write to the planes, so they must be the canvas's own.
void FillOutside(Canvas& canvas, const Outline& outline);

void FillRect(Canvas& canvas, Rect rect, const std::vector<float>& fill);

// Uniform over the range of values, or standard normal once the image is normalised.
void FillRectWithNoise(Canvas& canvas, Rect rect, uint64_t key);

void AddGaussianNoise(Canvas& canvas, float deviation, uint64_t key);

// Lays `partner` on the canvas with its top left at (x, y). It must lie wholly inside. If a convex polygon is
// `shown`, only its pixels are laid. Throws if the partner's values are not of the canvas's kind.
void Overlay(Canvas& canvas, Canvas partner, int x, int y, float opacity, const Polygon& shown = {});

// The same for the pixels of a stencil. The partner spans its bounds.
void Overlay(Canvas& canvas, Canvas partner, std::shared_ptr<const Stencil> stencil);

}  // namespace tfpicpac
