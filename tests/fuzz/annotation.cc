// Any bytes as a record's JSON annotation: u8 width, u8 height, then the text. The text is also read as
// an op's spec.
#include "ops/labels/annotation.h"

#include <cmath>
#include <numeric>

#include "ops/common/spec.h"
#include "tests/fuzz/require.h"

namespace tfpicpac::fuzz {
namespace {

void CheckPoint(double x, double y) {
  const double limit = kMaxCoordinate + 2 * kPointRadius;
  Require(std::abs(x) <= limit && std::abs(y) <= limit, "coordinates are within the limit");
}

void CheckRuns(const RunLengths& runs, Size image) {
  const int64_t pixels = int64_t{runs.size.width} * runs.size.height;
  Require(std::accumulate(runs.counts.begin(), runs.counts.end(), int64_t{0}) == pixels,
          "runs fill the mask");
  Require(ParseRuns(FormatRuns(runs.counts), runs.size).counts == runs.counts, "runs survive their text");
  Arena arena;
  ExpandRuns(runs, image, arena);
}

void Check(const Object& object, Size image) {
  Require(std::isfinite(object.label), "a label is finite");
  Require(object.box.x0 <= object.box.x1 && object.box.y0 <= object.box.y1, "a box's sides are in order");
  CheckPoint(object.box.x0, object.box.y0);
  CheckPoint(object.box.x1, object.box.y1);
  for (const Polygon& ring : object.rings) {
    Require(!ring.empty() && !object.runs, "rings have vertices, and stand without runs");
    for (const Point vertex : ring) CheckPoint(vertex.x, vertex.y);
  }
  for (const Keypoint& point : object.keypoints) {
    Require(point.visibility >= 0 && point.visibility <= 2, "visibility is COCO's");
    CheckPoint(point.x, point.y);
  }
  if (object.runs) CheckRuns(*object.runs, image);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  if (size < 2) return 0;
  const Size image{1 + Load<uint8_t>(data), 1 + Load<uint8_t>(data + 1)};
  std::vector<Object> objects;
  AllowingBadData([&] { objects = ParseAnnotation(Bytes(data, size).substr(2), image); });
  try {
    Spec::Parse(Bytes(data, size).substr(2));
  } catch (const Error&) {
    // Besides malformed JSON, it refuses a wrong version as a bad argument.
  }
  for (const Object& object : objects) Check(object, image);
  return 0;
}

}  // namespace tfpicpac::fuzz
