// The objects in a record's JSON annotation: PicPac's shapes, with the keys that
// docs/internals/file-format.md adds.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ops/common/bytes.h"
#include "ops/geometry/polygon.h"
#include "ops/labels/run_lengths.h"

namespace tfpicpac {

constexpr size_t kMaxObjects = 100'000;
constexpr double kMaxCoordinate = 1e9;  // pixels, either way from the origin
constexpr double kPointRadius = 5;      // pixels: PicPac and LabelMe both draw a point as this disc

enum class ShapeKind : uint8_t { kRect, kEllipse, kPoint, kPolygon, kPolygons, kRotatedRect };

struct Keypoint {
  double x = 0, y = 0;
  int visibility = 0;  // 0 not labelled (and then at the origin), 1 hidden, 2 visible
};

// Coordinates are pixels, and may lie outside the image.
struct Object {
  // The class: the stored label less 1, or the first of several. In PicPac's own files it may be a fraction,
  // or -1 for a shape that is drawn as background.
  double label = 0;
  std::vector<double> channel_labels;  // as stored, if the label is a list
  double tag = 0;
  std::optional<int64_t> id;   // the source's
  std::optional<double> area;  // the source's, in its pixels
  bool crowd = false, difficult = false;
  ShapeKind kind = ShapeKind::kRect;

  Box box;  // the source's, or else the shape's bounds
  // The object is the union of these, none of them empty. A rect has none, and a point is a small disc.
  std::vector<Polygon> rings;
  std::optional<RunLengths> runs;   // if present, these are the object, and there are no rings
  std::vector<Keypoint> keypoints;  // in the database's order, or none. PicPac's point is its own keypoint

  bool has_outline() const { return runs || !rings.empty(); }
};

// `json` is untrusted: what is malformed or past a limit throws Error(kBadData). Empty text has no objects,
// and a polygon without vertices is left out. `image` is the upright size of the record's image.
std::vector<Object> ParseAnnotation(Bytes json, Size image);

}  // namespace tfpicpac
