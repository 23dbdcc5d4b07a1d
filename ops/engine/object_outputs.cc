// Outputs with a row for each object. All list the same objects in the same order.

#include <algorithm>
#include <cstring>
#include <numeric>

#include "ops/engine/output.h"
#include "ops/geometry/box_format.h"
#include "ops/transforms/oriented_objects.h"

namespace tfpicpac {
namespace {

// The largest `limit` objects, in their order.
std::vector<const PlacedObject*> Largest(const std::vector<PlacedObject>& objects, size_t limit) {
  std::vector<const PlacedObject*> kept(objects.size());
  std::iota(kept.begin(), kept.end(), objects.data());
  if (kept.size() <= limit) return kept;
  std::stable_sort(kept.begin(), kept.end(), [](const PlacedObject* a, const PlacedObject* b) {
    return a->box.width() * a->box.height() > b->box.width() * b->box.height();
  });
  kept.resize(limit);
  std::sort(kept.begin(), kept.end());
  return kept;
}

// `shape(size)` is a row's, for an image of that size. `write(object, size, row)` finds the row padded. The
// option `rows` is the number that each sample is cut or padded to, unless the output is `ragged`.
template <typename T, typename RowShape, typename Write>
Output Rows(const Spec& output, DType type, T padding, RowShape shape, Write write) {
  RequireType(output, type);
  const bool ragged = output["ragged"].Flag();
  const int64_t limit = ragged && output["rows"].null() ? INT32_MAX : output["rows"].Integer();
  return [=, view = int(output["view"].Integer())](Job& job, Stack& stack, int64_t index) {
    const std::vector<const PlacedObject*> objects = Largest(job.objects(view), limit);
    const Size size = job.plan(view).size();
    Shape whole = shape(size);
    const size_t row_size = std::accumulate(whole.begin(), whole.end(), int64_t{1}, std::multiplies());
    whole.insert(whole.begin(), ragged ? int64_t(objects.size()) : limit);
    T* rows = static_cast<T*>(ragged ? stack.RaggedSlot(index, whole) : stack.Slot(index, whole));
    std::fill_n(rows, whole[0] * row_size, padding);
    for (size_t i = 0; i < objects.size(); ++i) write(*objects[i], size, rows + i * row_size);
  };
}

auto Fixed(Shape shape) {
  return [shape](Size) { return shape; };
}

Output Boxes(const Spec& output, const Spec&) {
  return Rows(output, DType::kFloat32, 0.f, Fixed({4}),
              [format = BoxFormat(output)](const PlacedObject& object, Size size, float* row) {
                format.Write(object.box, size, row);
              });
}

Output OrientedBoxes(const Spec& output, const Spec&) {
  return Rows(output, DType::kFloat32, 0.f, Fixed({5}), [](const PlacedObject& object, Size, float* row) {
    const OrientedBox box = OrientedBoxOf(object);
    for (const double value : {box.centre.x, box.centre.y, box.width, box.height, box.angle}) *row++ = value;
  });
}

Output Classes(const Spec& output, const Spec&) {
  return Rows(output, DType::kInt32, int32_t{-1}, Fixed({}),
              [](const PlacedObject& object, Size, int32_t* row) { *row = object.label; });
}

template <bool Object::* kFlag>
Output Flags(const Spec& output, const Spec&) {
  return Rows(output, DType::kBool, false, Fixed({}),
              [](const PlacedObject& object, Size, bool* row) { *row = object.source->*kFlag; });
}

Output Keypoints(const Spec& output, const Spec&) {
  const int64_t count = output["count"].Integer(1);
  return Rows(output, DType::kFloat32, 0.f, Fixed({count, 3}),
              [=](const PlacedObject& object, Size, float* row) {
                if (int64_t(object.keypoints.size()) > count) {
                  Fail(ErrorKind::kBadData, "an object has ", object.keypoints.size(), " keypoints, but ",
                       count, " are named");
                }
                for (const Keypoint& point : object.keypoints)
                  *row++ = point.x, *row++ = point.y, *row++ = point.visibility;
              });
}

Output InstanceMasks(const Spec& output, const Spec&) {
  const auto shape = [](Size size) { return Shape{size.height, size.width}; };
  return Rows(output, DType::kUint8, uint8_t{0}, shape,
              [](const PlacedObject& object, Size size, uint8_t* mask) {
                Rasterise(*object.source, *object.placement, [&](int y, int x0, int x1) {
                  std::memset(mask + size_t(y) * size.width + x0, 1, x1 - x0);
                });
              });
}

// The number of objects, or of those that are left if the option `rows` cuts them.
Output Counts(const Spec& output, const Spec&) {
  RequireType(output, DType::kInt32);
  const size_t limit = output["rows"].null() ? INT32_MAX : output["rows"].Integer();
  return [=, view = int(output["view"].Integer())](Job& job, Stack& stack, int64_t index) {
    const int32_t count = std::min(job.objects(view).size(), limit);
    stack.Put(index, {}, &count);
  };
}

const OutputKind kObjectOutputs[] = {
    {"boxes", Boxes},
    {"oriented_boxes", OrientedBoxes},
    {"object_classes", Classes},
    {"crowd_flags", Flags<&Object::crowd>},
    {"difficult_flags", Flags<&Object::difficult>},
    {"keypoints", Keypoints},
    {"instance_masks", InstanceMasks},
    {"object_counts", Counts},
};

}  // namespace
}  // namespace tfpicpac
