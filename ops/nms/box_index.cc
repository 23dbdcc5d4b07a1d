#include "ops/nms/box_index.h"

namespace tfpicpac {
namespace {

constexpr size_t kMostUnindexed = 96;
constexpr double kMargin = 1 - 1e-4;  // far more than float32 can be off by in an IoU

}  // namespace

BoxIndex::BoxIndex(float iou_threshold, bool boxes)
    : share_(kMargin * iou_threshold / (1 + iou_threshold)),
      reach_(boxes ? kMargin * iou_threshold : 0),
      inverse_reach_(1 / std::max(reach_, 1e-100)) {
  entries_.reserve(kMostUnindexed);
  blocks_.reserve(kMostUnindexed / kLanes);
}

void BoxIndex::Add(const Hull& hull, int32_t label, int32_t id) {
  entries_.push_back({hull, label, id});
  if (entries_.size() <= kMostUnindexed) return Append(all_, entries_.back());
  entries_.size() > buckets_.size() ? Rebuild() : Place(entries_.back());
}

void BoxIndex::Append(int32_t& chain, const Entry& entry) {
  int32_t last = chain == kEnd ? kEnd : blocks_[chain].previous;
  if (last == kEnd || blocks_[last].count == kLanes) {
    const int32_t added = blocks_.size();
    blocks_.emplace_back().next = kEnd;
    blocks_[added].previous = last;
    (last == kEnd ? chain : blocks_[last].next) = added;
    last = blocks_[chain].previous = added;
  }
  Block& block = blocks_[last];
  const int lane = block.count++;
  block.x0[lane] = entry.hull.x0, block.y0[lane] = entry.hull.y0;
  block.x1[lane] = entry.hull.x1, block.y1[lane] = entry.hull.y1;
  block.area[lane] = entry.hull.area, block.label[lane] = entry.label, block.id[lane] = entry.id;
}

void BoxIndex::Place(const Entry& entry) {
  const Hull& hull = entry.hull;
  const int number = LevelOf(std::max(double{hull.x1} - hull.x0, double{hull.y1} - hull.y0));
  lowest_ = std::min(lowest_, number), highest_ = std::max(highest_, number);
  Level& level = levels_[number - kLowestLevel];
  Append(level.all, entry);
  ++level.count;
  const double scale = CellsPerUnit(number);
  for (int64_t y = Floor(hull.y0 * scale); y <= Floor(hull.y1 * scale); ++y) {
    for (int64_t x = Floor(hull.x0 * scale); x <= Floor(hull.x1 * scale); ++x) {
      Append(buckets_[Bucket(number, entry.label, x, y)], entry);
    }
  }
}

void BoxIndex::Rebuild() {
  shift_ = buckets_.empty() ? 64 - 11 : shift_ - 3;
  buckets_.assign(size_t{1} << (64 - shift_), kEnd);
  levels_.assign(kLevels, {});
  blocks_.clear();
  for (const Entry& entry : entries_) Place(entry);
}

}  // namespace tfpicpac
