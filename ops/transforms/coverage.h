// The pixels that an object covers. An outline's vertices and signed area say less: it may cross itself, wind
// either way, overlap the object's other outlines, or join two parts by a line without width.
#pragma once

#include <optional>

#include "ops/transforms/layout.h"

namespace tfpicpac {

// Calls `use` with polygons whose union is the object: its outline, or else its box.
void ForEachPolygon(const Object& object, Size image, const std::function<void(const Polygon&)>& use);

// The frame's pixels that the object covers within the pieces, veiled or not. Spans may overlap.
void RasteriseInFrame(const Object& object, const Placement& placement, const SpanUser& use);

// The output's pixels that show the object. Spans may overlap.
void Rasterise(const Object& object, const Placement& placement, const SpanUser& use);

bool CoversAPixel(const Object& object, const Placement& placement);

// The box around those pixels, if there are any.
std::optional<Box> PixelBounds(const Object& object, const Placement& placement);

// The object's area in its image, in that image's pixels. Polygons are measured along at least 256 rows.
double CoveredArea(const Object& object, Size image);

// The share of that area which the placement shows, or 1 if there is none.
double Visibility(const Object& object, const Placement& placement);

}  // namespace tfpicpac
