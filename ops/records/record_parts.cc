#include "ops/records/record_parts.h"

#include <algorithm>

namespace tfpicpac {

RecordParts::RecordParts(const RecordFile& file, int64_t position, bool alone)
    : file_(file),
      position_(position),
      alone_(alone),
      start_(file.ReadPart(position, 0, std::min(file.stored_size(position), kPageBytes), alone)) {
  for (int k = 0; k < kMaxFields; ++k) {
    const FieldInHeader field = DescribeField(start_, k);
    starts_[k + 1] = starts_[k] + field.size;
    types_[k] = field.type;
  }
}

std::string RecordParts::Field(int field, uint64_t offset, uint64_t count) const {
  return Read(starts_[field] + offset, count);
}

std::string RecordParts::Extras() const {
  const uint64_t start = starts_[kMaxFields], end = file_.stored_size(position_);
  return file_.extended(position_) && start < end ? Read(start, end - start) : "";
}

std::string RecordParts::Read(uint64_t offset, uint64_t count) const {
  return offset + count <= start_.size() ? start_.substr(offset, count)
                                         : file_.ReadPart(position_, offset, count, alone_);
}

}  // namespace tfpicpac
