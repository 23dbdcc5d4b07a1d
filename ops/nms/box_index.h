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
#include "ops/common/intrinsics.h"

namespace tfpicpac {

// The upright box around a shape, and the shape's own area. All are finite, and both sides are above 0.
struct Hull {
  float x0, y0, x1, y1, area;
};

class BoxIndex {
 public:
  // `boxes` promises that every shape fills its hull.
  BoxIndex(float iou_threshold, bool boxes);

  // Ids must rise. Flattening this into the AVX2 search would only make that slow to compile.
  [[gnu::noinline]] void Add(const Hull& hull, int32_t label, int32_t id);

  // Calls accept(id) until it returns true, for at least every shape of this label, with an id of `first_id`
  // or more, whose IoU with the given one is over the threshold. A shape may come up several times.
  template <typename Accept>
  bool Any(const Hull& hull, int32_t label, int32_t first_id, Accept accept) const {
    const auto search = [&](int32_t chain) {
      // Oldest first, since in NMS those are the likeliest to suppress.
      for (int32_t at = first_id ? Seek(chain, first_id) : chain; at != kEnd; at = blocks_[at].next) {
        const Block& block = blocks_[at];
        for (unsigned hits = Sift(block, hull, label); hits; hits &= hits - 1) {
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
  static constexpr int kLanes = 8, kLowestLevel = -150, kLevels = 281;
  static constexpr int32_t kEnd = -1;

  // One link of a chain. The first link's `previous` is the last link.
  struct Block {
    float x0[kLanes], y0[kLanes], x1[kLanes], y1[kLanes], area[kLanes];
    int32_t label[kLanes], id[kLanes];
    int32_t count, next, previous;
  };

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

  // A bit for each lane that passes. Shapes share no more than their hulls do, and IoU > t means that they
  // share over t / (1 + t) of the sum of their areas.
  unsigned Sift(const Block& block, const Hull& hull, int32_t label) const {
#ifdef TFPICPAC_X86
    if (avx2_) return SiftAvx2(block, hull, label);
#endif
    unsigned hits = 0;
    for (int i = 0; i < block.count; ++i) {
      const float width = std::min(block.x1[i], hull.x1) - std::max(block.x0[i], hull.x0);
      const float height = std::min(block.y1[i], hull.y1) - std::max(block.y0[i], hull.y0);
      const bool enough = width * height >= share_ * (block.area[i] + hull.area);
      hits |= unsigned((std::min(width, height) > 0) & enough & (block.label[i] == label)) << i;
    }
    return hits;
  }

#ifdef TFPICPAC_X86
  TFPICPAC_AVX2 unsigned SiftAvx2(const Block& block, const Hull& hull, int32_t label) const {
    const __m256 width = _mm256_min_ps(_mm256_loadu_ps(block.x1), _mm256_set1_ps(hull.x1)) -
                         _mm256_max_ps(_mm256_loadu_ps(block.x0), _mm256_set1_ps(hull.x0));
    const __m256 height = _mm256_min_ps(_mm256_loadu_ps(block.y1), _mm256_set1_ps(hull.y1)) -
                          _mm256_max_ps(_mm256_loadu_ps(block.y0), _mm256_set1_ps(hull.y0));
    const __m256i labels = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(block.label));
    const auto hits = (_mm256_min_ps(width, height) > 0) &
                      (width * height >= share_ * (_mm256_loadu_ps(block.area) + hull.area)) &
                      (__v8si(labels) == label);
    return _mm256_movemask_ps(__m256(hits)) & ((1u << block.count) - 1);
  }
#endif

  void Append(int32_t& chain, const Entry& entry);
  void Place(const Entry& entry);
  void Rebuild();

  bool avx2_ = UseAvx2();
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
