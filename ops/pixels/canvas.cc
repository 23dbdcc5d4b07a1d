#include "ops/pixels/canvas.h"

#include <algorithm>
#include <utility>

#include "ops/common/simd.h"
#include "ops/pixels/convert.h"

namespace tfpicpac {
namespace {

// A batch of images this large outgrows the processor's caches. Writing past them saves reading each line
// before it is overwritten, which halves the traffic to memory, and leaves them to the decoder.
constexpr size_t kSmallestBypassing = 256 << 10;

void Apply(const Standard* standards, int channels, const Row& row) {
  Vectorized([=] {
    for (int c = 0; c < channels; ++c) {
      const auto [mean, factor] = standards[c];
      float* values = row[c];
      for (int x = 0; x < row.padded; ++x) values[x] = (values[x] - mean) * factor;
    }
  });
}

}  // namespace

void LoadRow(const Pixels& plane, int y, float* values) {
  if (plane.depth == Depth::kU8) return Widen(plane.Row(y), plane.width, values);
  std::copy_n(plane.Row<float>(y), plane.width, values);
}

void StoreRow(const float* values, const Pixels& plane, int y) {
  Convert(values, plane.width, plane.depth == Depth::kU8 ? DType::kUint8 : DType::kFloat32, plane.Row(y));
}

void Canvas::Then(RowOp op) {
  QueueStandards();
  queue_.push_back(std::move(op));
}

void Canvas::ThenStandardise(const Standard* standards) {
  QueueStandards();
  standards_ = standards;
}

bool Canvas::ThenRamp(float gain, float offset) {
  const bool rgb = has_three_byte_planes() && tone.colours == 3 && tone.bounded && tone.white == 255;
  if (!rgb || !queue_.empty() || standards_ || !(gain >= 0)) return false;
  const Ramp before = ramp_.value_or(Ramp());
  const auto limited = [=](float value) { return std::clamp(value * gain + offset, 0.f, 255.f); };
  ramp_ = {before.gain * gain, before.offset * gain + offset, limited(before.low), limited(before.high)};
  return true;
}

void Canvas::QueueStandards() {
  if (const Standard* standards = std::exchange(standards_, nullptr)) {
    queue_.push_back([standards, channels = channels_](const Row& row) { Apply(standards, channels, row); });
  }
}

Row Canvas::AllocateRow() const {
  const int width = size().width, padded = (width + 7) / 8 * 8;
  const size_t count = std::max<size_t>(planes_.size(), channels_) * padded;
  const Row row{arena_->Allocate<float>(count), size_t(padded), 0, width, padded};
  std::fill_n(row.values, count, 0.f);
  return row;
}

ByteRows Canvas::RowsAt(int y) const {
  return {{planes_[0].Row(y), planes_[1].Row(y), planes_[2].Row(y)}, ycbcr_, ramp_};
}

void Canvas::RunQueue(const Row& row) const {
  if (has_three_byte_planes()) {
    WidenThree(RowsAt(row.y), row.width, row.values, row.spacing);
  } else {
    for (size_t c = 0; c < planes_.size(); ++c) LoadRow(planes_[c], row.y, row[c]);
  }
  for (const RowOp& op : queue_) op(row);
}

void Canvas::Finish(const Row& row) const {
  RunQueue(row);
  if (standards_) Apply(standards_, channels_, row);
}

void Canvas::ForEachRow(const RowOp& use, int step) const {
  Row row = AllocateRow();
  uint32_t phase = 0;
  for (int top = 0; top < size().height; top += step) {
    phase += 0x9E3779B9;  // the golden ratio's share of 2^32
    row.y = top + (uint64_t{phase} * std::min(step, size().height - top) >> 32);
    Finish(row);
    use(row);
  }
}

void Canvas::WriteInterleaved(DType type, void* to) const {
  if (type == DType::kUint8 && channels_ == 3 && !standards_) return WriteRgb(static_cast<uint8_t*>(to));
  const Standard* standards = standards_ ? standards_ : kUnchanged;
  const size_t count = size_t(size().width) * channels_, row_bytes = count * ByteSize(type);
  float* scratch = type == DType::kFloat32 ? nullptr : arena_->Allocate<float>(count);
  const bool bypass = !scratch && row_bytes * size().height >= kSmallestBypassing;
  for (Row row = AllocateRow(); row.y < size().height; ++row.y) {
    void* out = static_cast<uint8_t*>(to) + row.y * row_bytes;
    float* floats = scratch ? scratch : static_cast<float*>(out);
    if (channels_ != 3) {
      Finish(row);
      Interleave(row.values, row.spacing, channels_, row.width, floats);
    } else if (queue_.empty() && has_three_byte_planes()) {
      InterleaveThree(RowsAt(row.y), standards, row.width, floats, bypass);
    } else {
      RunQueue(row);
      InterleaveThree(FloatRows{row.values, row.spacing}, standards, row.width, floats, bypass);
    }
    if (scratch) Convert(scratch, count, type, out);
  }
  if (bypass) FinishBypassing();
}

void Canvas::WriteRgb(uint8_t* to) const {
  const size_t width = size().width;
  if (queue_.empty() && has_three_byte_planes()) {
    for (int y = 0; y < size().height; ++y) InterleaveThree(RowsAt(y), width, to + 3 * width * y);
    return;
  }
  uint8_t* const bytes = arena_->Allocate<uint8_t>(3 * (width + 8));
  ForEachRow([&](const Row& row) {
    Convert(row.values, 3 * row.spacing, DType::kUint8, bytes);
    const ByteRows rows{{bytes, bytes + row.spacing, bytes + 2 * row.spacing}, false, std::nullopt};
    InterleaveThree(rows, width, to + 3 * width * row.y);
  });
}

void Canvas::WritePlanes(DType type, void* to) const {
  const size_t row_bytes = size().width * ByteSize(type), plane_bytes = row_bytes * size().height;
  ForEachRow([&](const Row& row) {
    for (int c = 0; c < channels_; ++c) {
      Convert(row[c], row.width, type, static_cast<uint8_t*>(to) + c * plane_bytes + row.y * row_bytes);
    }
  });
}

const Planes& Canvas::Settle() {
  if (settled()) return planes_;
  Planes settled;
  for (int c = 0; c < channels_; ++c) {
    settled.push_back(AllocatePlane(*arena_, size(), tone.eight_bit ? Depth::kU8 : Depth::kF32));
  }
  ForEachRow([&](const Row& row) {
    for (int c = 0; c < channels_; ++c) StoreRow(row[c], settled[c], row.y);
  });
  queue_.clear();
  ycbcr_ = false;
  ramp_.reset();
  standards_ = nullptr;
  return planes_ = std::move(settled);
}

}  // namespace tfpicpac
