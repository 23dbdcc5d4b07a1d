#include "ops/targets/target.h"

#include <numeric>

namespace tfpicpac {
namespace {

template <typename T>
void RequireOneEach(const ArrayView<T>& array, const char* name, const Shape& objects,
                    const Shape& geometry) {
  if (array.rank() == 0 || array.shape == objects) return;
  Fail(ErrorKind::kBadArgument, name, " must have the shape ", Tuple(objects), " for objects of shape ",
       Tuple(geometry), ", but has ", Tuple(array.shape));
}

}  // namespace

std::vector<Array> Target::Encode(const TruthArrays& arrays, const BoxFormat& format) const {
  const auto& [geometry, labels, crowd] = arrays;
  const int object_rank = of_keypoints ? 2 : 1;
  if (geometry.rank() <= object_rank || geometry.shape.back() != (of_keypoints ? 3 : 4)) {
    Fail(ErrorKind::kBadArgument,
         of_keypoints ? "keypoints must have the shape (n, k, 3) or (batch, n, k, 3)"
                      : "boxes must have the shape (n, 4) or (batch, n, 4)",
         ", not ", Tuple(geometry.shape));
  }
  const Shape objects(geometry.shape.begin(), geometry.shape.end() - object_rank);
  RequireOneEach(labels, "labels", objects, geometry.shape);
  RequireOneEach(crowd, "crowd", objects, geometry.shape);
  const Shape batch(objects.begin(), objects.end() - 1);
  const int64_t images = std::accumulate(batch.begin(), batch.end(), int64_t{1}, std::multiplies());
  const int64_t points = of_keypoints ? geometry.shape[objects.size()] : 0;

  std::vector<Array> results;
  for (const Part& part : parts)
    results.push_back(Array::Allocate(part.type, Joined(batch, part.shape), *buffers));
  for (int64_t index = 0, at = 0; index < images; ++index) {
    Truth truth;
    for (int64_t i = 0; i < objects.back(); ++i, ++at) {
      const int32_t label = labels.data[labels.rank() ? at : 0];
      if (label < 0) continue;
      if (of_keypoints) {
        std::vector<Keypoint>& list = truth.keypoints.emplace_back(points);
        const double* row = geometry.data + at * points * 3;
        for (Keypoint& point : list) point = {row[0], row[1], row[2] > 0}, row += 3;
      } else if (crowd.data[crowd.rank() ? at : 0]) {
        truth.ignored.push_back(format.Read(geometry.data + at * 4, image));
        continue;
      } else {
        truth.boxes.push_back(format.Read(geometry.data + at * 4, image));
      }
      truth.labels.push_back(label);
    }
    std::vector<void*> slots;
    for (const Array& result : results)
      slots.push_back(result.values<uint8_t>() + result.bytes() / images * index);
    write(truth, slots.data());
  }
  return results;
}

}  // namespace tfpicpac
