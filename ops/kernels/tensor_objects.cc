#include "ops/kernels/tensor_objects.h"

#include <cmath>

#include "ops/geometry/oriented_box.h"

namespace tfpicpac {
namespace {

constexpr int64_t kAnySide = -1;

void RequireTensor(const char* name, const std::optional<Input>& tensor, TF_DataType type,
                   const Shape& wanted) {
  if (!tensor) return;
  if (tensor->type() != type) Fail(ErrorKind::kBadArgument, name, " have the wrong type");
  const Shape shape = tensor->shape();
  const auto fits = [](int64_t side, int64_t wanted_side) {
    return wanted_side == kAnySide || side == wanted_side;
  };
  if (std::equal(shape.begin(), shape.end(), wanted.begin(), wanted.end(), fits)) return;
  std::string sides;
  for (const int64_t side : wanted)
    sides += Concat(sides.empty() ? "" : ", ", side == kAnySide ? "any" : Concat(side));
  Fail(ErrorKind::kBadArgument, name, " must have the shape (", sides, "), but have ", Tuple(shape));
}

bool IsCoordinate(double value) { return std::abs(value) <= kMaxCoordinate; }

Box CheckedBox(const Box& box, const float* given) {
  const bool finite =
      IsCoordinate(box.x0) && IsCoordinate(box.y0) && IsCoordinate(box.x1) && IsCoordinate(box.y1);
  if (finite && box.x0 <= box.x1 && box.y0 <= box.y1) return box;
  Fail(ErrorKind::kBadArgument, "its box (", given[0], ", ", given[1], ", ", given[2], ", ", given[3], ") ",
       finite ? "ends before it starts; check box_format" : "is not finite",
       ", or give it the label -1 if it is padding");
}

Polygon CheckedCorners(const float* given) {
  if (std::all_of(given, given + 5, IsCoordinate) && given[2] >= 0 && given[3] >= 0) {
    return OrientedBox{{given[0], given[1]}, given[2], given[3], given[4]}.corners();
  }
  Fail(ErrorKind::kBadArgument, "its oriented box (", given[0], ", ", given[1], ", ", given[2], ", ",
       given[3], ", ", given[4],
       ") is no finite centre, width, height and angle; give it the label -1 if it is padding");
}

// Boxes in the wrong unit would all be dropped, as too small or as out of view.
void CheckUnit(const Input& boxes, const Input& labels, bool relative) {
  int64_t fractions = 0, pixels = 0;
  for (int64_t at = 0; at < labels.count(); ++at) {
    if (labels.values<float>()[at] < 0) continue;
    const float* box = boxes.values<float>() + 4 * at;
    const float largest = *std::max_element(box, box + 4);
    pixels += largest > 2;
    fractions += largest > 0 && largest <= 2;
  }
  if (relative && pixels > fractions) {
    Fail(ErrorKind::kBadArgument, "the boxes are in pixels, but box_format says that they are fractions");
  }
  const auto is_whole = [](float value) { return value == std::floor(value); };
  const float* values = boxes.values<float>();
  if (!relative && fractions && !pixels && !std::all_of(values, values + boxes.count(), is_whole)) {
    Fail(ErrorKind::kBadArgument, "the boxes are fractions; pass a box_format that starts with \"rel_\"");
  }
}

// One that is not a number was not labelled.
Keypoint CheckedKeypoint(const float* values) {
  const float x = values[0], y = values[1], visibility = values[2];
  if (visibility != 0 && visibility != 1 && visibility != 2) {
    Fail(ErrorKind::kBadArgument, "a keypoint's third number is ", visibility,
         ", but must be 0 for not labelled, 1 for hidden or 2 for visible");
  }
  if (visibility == 0 || std::isnan(x) || std::isnan(y)) return {};
  if (!IsCoordinate(x) || !IsCoordinate(y))
    Fail(ErrorKind::kBadArgument, "a keypoint lies at (", x, ", ", y, ")");
  return {x, y, int(visibility)};
}

RunLengths RunsOf(const uint8_t* mask, Size size) {
  RunLengths runs{size, {0}};
  for (int x = 0; x < size.width; ++x) {
    for (int y = 0; y < size.height; ++y) {
      const bool inside = mask[size_t(y) * size.width + x];
      if (inside != (runs.counts.size() % 2 == 0)) runs.counts.push_back(0);
      ++runs.counts.back();
    }
  }
  return runs;
}

}  // namespace

void ObjectTensors::Check(int64_t batch_size) const {
  RequireTensor("the boxes", boxes, TF_FLOAT, {batch_size, kAnySide, 4});
  RequireTensor("the objects' labels", labels, TF_FLOAT, {batch_size, boxes ? boxes->shape()[1] : kAnySide});
  const int64_t rows = labels.shape()[1];
  if (size_t(rows) > kMaxObjects) {
    Fail(ErrorKind::kBadArgument, rows, " objects are over the limit of ", kMaxObjects, " an image");
  }
  RequireTensor("the oriented boxes", oriented_boxes, TF_FLOAT, {batch_size, rows, 5});
  RequireTensor("the keypoints", keypoints, TF_FLOAT, {batch_size, rows, kAnySide, 3});
  RequireTensor("the instance masks", masks, TF_UINT8, {batch_size, rows, kAnySide, kAnySide});
  RequireTensor("the flags \"crowd\"", crowd, TF_BOOL, {batch_size, rows});
  RequireTensor("the flags \"difficult\"", difficult, TF_BOOL, {batch_size, rows});
  if (boxes) CheckUnit(*boxes, labels, box_format.value().relative());
}

std::vector<Object> ObjectTensors::Read(int64_t image, Size size) const {
  const int64_t rows = labels.shape()[1], points = keypoints ? keypoints->shape()[2] : 0;
  std::vector<Object> objects;
  for (int64_t at = image * rows; at < (image + 1) * rows; ++at) {
    const float label = labels.values<float>()[at];
    if (label < 0) continue;
    if (label != std::floor(label) || label >= 1 << 24) {
      Fail(ErrorKind::kBadArgument, "an object has the label ", label,
           ", which is no class number below 2**24");
    }
    Object& object = objects.emplace_back();
    object.label = label;
    object.crowd = crowd && crowd->values<uint8_t>()[at];
    object.difficult = difficult && difficult->values<uint8_t>()[at];
    if (oriented_boxes) {
      const Polygon corners = CheckedCorners(oriented_boxes->values<float>() + 5 * at);
      object.box = Bounds(corners);
      if (!masks) object.rings = {corners};
    }
    if (boxes) {
      const float* given = boxes->values<float>() + 4 * at;
      object.box = CheckedBox(box_format.value().Read(given, size), given);
    }
    for (int64_t k = 0; k < points; ++k) {
      object.keypoints.push_back(CheckedKeypoint(keypoints->values<float>() + 3 * (at * points + k)));
    }
    if (masks) {
      const Shape shape = masks->shape();
      if (shape[2] != size.height || shape[3] != size.width) {
        Fail(ErrorKind::kBadArgument, "it is ", size.width, "x", size.height, " but its instance masks ",
             shape[3], "x", shape[2], "; resize one to the other");
      }
      object.runs = RunsOf(masks->values<uint8_t>() + at * shape[2] * shape[3], size);
    }
  }
  return objects;
}

}  // namespace tfpicpac
