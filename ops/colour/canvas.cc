#include "ops/colour/canvas.h"

#include <algorithm>

#include "ops/colour/convert.h"

namespace tfpicpac {

void LoadRow(const Pixels& plane, int y, float* values) {
  if (plane.depth == Depth::kU8) return Widen(plane.Row(y), plane.width, values);
  std::copy_n(plane.Row<float>(y), plane.width, values);
}

void StoreRow(const float* values, const Pixels& plane, int y) {
  Convert(values, plane.width, plane.depth == Depth::kU8 ? DType::kUint8 : DType::kFloat32, plane.Row(y));
}

void Canvas::ForEachRow(const RowOp& use) const {
  const int width = size().width, padded = (width + 7) / 8 * 8;
  const size_t count = std::max<size_t>(planes_.size(), channels_) * padded;
  Row row{arena_->Allocate<float>(count), size_t(padded), 0, width, padded};
  std::fill_n(row.values, count, 0.f);
  for (; row.y < size().height; ++row.y) {
    for (size_t c = 0; c < planes_.size(); ++c) LoadRow(planes_[c], row.y, row[c]);
    for (const RowOp& op : queue_) op(row);
    use(row);
  }
}

const Planes& Canvas::Settle() {
  if (queue_.empty()) return planes_;
  Planes settled;
  for (int c = 0; c < channels_; ++c) {
    settled.push_back(AllocatePlane(*arena_, size(), tone.eight_bit ? Depth::kU8 : Depth::kF32));
  }
  ForEachRow([&](const Row& row) {
    for (int c = 0; c < channels_; ++c) StoreRow(row[c], settled[c], row.y);
  });
  queue_.clear();
  return planes_ = std::move(settled);
}

}  // namespace tfpicpac
