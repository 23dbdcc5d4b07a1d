// A growing set of shapes, searched for those whose IoU with another might be over a threshold.
//
// A few shapes are simply all tested, eight at a time. Beyond that, each goes to the level of a grid pyramid
// whose cells are two to four times its longer side, and into the one to four cells that it touches there.
// Cells are hashed, so neither the extent of the boxes nor an outlier matters. An IoU over t also tells where
// to look: the other box's longer side is within a factor t of this one's, and it reaches this one's core,
// what is left after a share t is cut from each side. From t = 0.5 on that is one cell in each of three
// levels.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "ops/common/bytes.h"
#include "ops/nms/hull_blocks.h"

namespace tfpicpac {

class BoxIndex {
 public:
  // `boxes` promises that every shape fills its hull.
  BoxIndex(float iou_threshold, bool boxes);

  // Ids must rise.
  void Add(const Hull& hull, int32_t label, int32_t id);

  // Calls accept(id) until it returns true, for at least every shape of this label, with an id of `first_id`
  // or more, whose IoU with the given one is over the threshold. A shape may come up several times.
  template <typename Accept>
  bool Any(const Hull& hull, int32_t label, int32_t first_id, Accept accept) const {
    const auto search = [&](int32_t chain) {
      // Oldest first, since in NMS those are the likeliest to suppress.
      for (int32_t at = first_id ? Seek(chain, first_id) : chain; at != kEnd;) {
        const Sifted sifted = sift_(blocks_.data(), at, hull, label, share_);
        const Block& block = blocks_[sifted.block];
        at = block.next;
        for (unsigned hits = sifted.hits; hits; hits &= hits - 1) {
          const int32_t id = block.id[__builtin_ctz(hits)];
          if (id >= first_id && accept(id)) return true;
        }
      }
      return false;
    };
    if (buckets_.empty()) return search(all_);

    const double width = double{hull.x1} - hull.x0, height = double{hull.y1} - hull.y0;
    const double side = std::max(width, height), cut = std::min(reach_, 0.5);
    const double x0 = hull.x0 + cut * width, x1 = hull.x1 - cut * width;
    const double y0 = hull.y0 + cut * height, y1 = hull.y1 - cut * height;
    const auto search_level = [&](int number) {
      const Level& level = levels_[number - kLowestLevel];
      if (level.count == 0) return false;
      const double scale = CellsPerUnit(number);
      if (((x1 - x0) * scale + 1) * ((y1 - y0) * scale + 1) * kLanes > level.count) return search(level.all);
      for (int64_t y = Floor(y0 * scale), last_y = Floor(y1 * scale); y <= last_y; ++y) {
        for (int64_t x = Floor(x0 * scale), last_x = Floor(x1 * scale); x <= last_x; ++x) {
          if (search(buckets_[Bucket(number, label, x, y)])) return true;
        }
      }
      return false;
    };
    const int own = LevelOf(side);
    if (search_level(own)) return true;
    const int last = std::min(highest_, LevelOf(side * inverse_reach_));
    for (int number = std::max(lowest_, LevelOf(side * reach_)); number <= last; ++number) {
      if (number != own && search_level(number)) return true;
    }
    return false;
  }

 private:
  using Block = HullBlock;
  static constexpr int kLanes = Block::kSize, kLowestLevel = -150, kLevels = 281;
  static constexpr int32_t kEnd = Block::kEnd;

  struct Entry {
    Hull hull;
    int32_t label, id;
  };

  struct Level {
    int32_t all = kEnd, count = 0;
  };

  // The first block of the chain that holds an id of `first_id` or more, found from its end.
  int32_t Seek(int32_t chain, int32_t first_id) const {
    int32_t found = kEnd;
    for (int32_t at = chain; found != chain; found = at) {
      at = blocks_[at].previous;
      if (blocks_[at].id[blocks_[at].count - 1] < first_id) break;
    }
    return found;
  }

  // floor(log2(side))
  static int LevelOf(double side) { return static_cast<int>(Load<uint64_t>(&side) >> 52) - 1023; }

  static double CellsPerUnit(int level) {
    const uint64_t bits = uint64_t(1023 - level - 2) << 52;
    return Load<double>(&bits);
  }

  static int64_t Floor(double value) {
    const int64_t whole = static_cast<int64_t>(value);
    return whole - (value < whole);
  }

  size_t Bucket(int level, int32_t label, uint64_t x, uint64_t y) const {
    const uint64_t kind = uint64_t(label) * kLevels + level;
    return (x * 0x9E3779B97F4A7C15 + y * 0xC13FA9A902A6328F + kind * 0x91E10DA5C79E7B1D) >> shift_;
  }

  void Append(int32_t& chain, const Entry& entry);
  void Place(const Entry& entry);
  void Rebuild();

  SiftFunction* sift_ = ChooseSift();
  float share_;
  double reach_, inverse_reach_;  // the threshold, as far as it narrows the search
  std::vector<Entry> entries_;
  std::vector<Block> blocks_;
  int32_t all_ = kEnd;  // the only chain, while there are no buckets
  std::vector<int32_t> buckets_;
  int shift_ = 0;
  std::vector<Level> levels_;
  int lowest_ = kLevels, highest_ = kLowestLevel;
};

}  // namespace tfpicpac
