#include "ops/targets/assigner.h"

#include <unordered_set>

#include "ops/common/error.h"
#include "ops/common/simd.h"

namespace tfpicpac {
namespace {

constexpr double kSlack = 1 + 1e-9;  // keeps a bound above the IoUs under it, whichever way they round

int32_t BestBox(const Box& anchor, const std::vector<Box>& boxes, const std::vector<int32_t>& candidates) {
  int32_t best = kBackground;
  double most = 0;
  for (const int32_t i : candidates) {
    const double iou = Iou(anchor, boxes[i]);
    if (iou > most) most = iou, best = i;
  }
  return best;
}

// Unlike std::max_element, this does not wait for one comparison before it starts the next.
size_t Largest(const std::vector<double>& values) {
  size_t largest = 0;
  double most = values[0];
  for (size_t i = 1; i < values.size(); ++i) {
    if (__builtin_expect_with_probability(values[i] > most, 0, 0.999)) most = values[i], largest = i;
  }
  return largest;
}

}  // namespace

void Assigner::Columns::Add(const Box& box) {
  x0.push_back(box.x0), y0.push_back(box.y0), x1.push_back(box.x1), y1.push_back(box.y1);
}

Assigner::Assigner(std::vector<Box> anchors, MatchRules rules) : anchors_(std::move(anchors)), rules_(rules) {
  for (auto* column : {&columns_.x0, &columns_.y0, &columns_.x1, &columns_.y1})
    column->reserve(anchors_.size() + kRun);
  for (size_t first = 0; first < anchors_.size(); first += kRun) {
    Box hull = anchors_[first];
    double widest = 0, tallest = 0, least_area = Area(hull);
    for (size_t i = first; i < std::min(first + kRun, anchors_.size()); ++i) {
      const Box& anchor = anchors_[i];
      if (!HasArea(anchor)) Fail(ErrorKind::kBadArgument, "anchor ", i, " is empty, inverted or not finite");
      columns_.Add(anchor);
      hull = Enclosing(hull, anchor);
      widest = std::max(widest, anchor.width());
      tallest = std::max(tallest, anchor.height());
      least_area = std::min(least_area, Area(anchor));
    }
    hulls_.Add(hull);
    widest_.push_back(widest), tallest_.push_back(tallest), least_area_.push_back(least_area);
  }
  while (columns_.x0.size() % kRun) columns_.Add({});
}

void Assigner::BoundRuns(const Box& box, double* bounds) const {
  Vectorized([box, bounds, runs = widest_.size(), x0 = hulls_.x0.data(), y0 = hulls_.y0.data(),
              x1 = hulls_.x1.data(), y1 = hulls_.y1.data(), widest = widest_.data(),
              tallest = tallest_.data(), least_area = least_area_.data()] {
#pragma GCC ivdep
    for (size_t i = 0; i < runs; ++i) {
      const double width = std::min(+x1[i], +box.x1) - std::max(+x0[i], +box.x0);
      const double height = std::min(+y1[i], +box.y1) - std::max(+y0[i], +box.y0);
      const double shared =
          std::min(std::max(width, 0.0), +widest[i]) * std::min(std::max(height, 0.0), +tallest[i]);
      bounds[i] = kSlack * shared / (Area(box) + std::max(least_area[i] - shared, 0.0));
    }
  });
}

void Assigner::ScoreRun(size_t run, const Box& box, double* ious) const {
  const size_t first = run * kRun;
  Vectorized([box, ious, x0 = &columns_.x0[first], y0 = &columns_.y0[first], x1 = &columns_.x1[first],
              y1 = &columns_.y1[first]] {
#pragma GCC ivdep
    for (size_t i = 0; i < kRun; ++i) ious[i] = Iou({x0[i], y0[i], x1[i], y1[i]}, box);
  });
}

// Small boxes tie on many anchors, so each anchor is settled once, and only among the boxes that meet its
// run.
void Assigner::MatchToBestBoxes(std::vector<int32_t> anchors, const std::vector<Box>& boxes,
                                int32_t* matches) const {
  std::sort(anchors.begin(), anchors.end());
  anchors.erase(std::unique(anchors.begin(), anchors.end()), anchors.end());
  std::vector<int32_t> near;
  for (auto anchor = anchors.begin(); anchor != anchors.end();) {
    const size_t run = *anchor / kRun;
    near.clear();
    for (size_t i = 0; i < boxes.size(); ++i) {
      if (Intersection(hulls_[run], boxes[i]) > 0 && HasArea(boxes[i])) near.push_back(i);
    }
    for (; anchor != anchors.end() && *anchor / kRun == run; ++anchor) {
      matches[*anchor] = BestBox(anchors_[*anchor], boxes, near);
    }
  }
}

void Assigner::IgnoreCrowd(const Box& crowd, int32_t* matches) const {
  for (size_t run = 0; run < widest_.size(); ++run) {
    if (Intersection(hulls_[run], crowd) <= 0) continue;
    for (size_t i = run * kRun; i < std::min((run + 1) * kRun, anchors_.size()); ++i) {
      const double shared = Intersection(anchors_[i], crowd);
      if (matches[i] == kBackground && shared > 0 && shared >= rules_.crowd_overlap * Area(anchors_[i])) {
        matches[i] = kIgnored;
      }
    }
  }
}

void Assigner::Match(const std::vector<Box>& boxes, const std::vector<Box>& crowds, int32_t* matches) const {
  std::fill_n(matches, anchors_.size(), kBackground);
  std::vector<double> bounds(widest_.size());
  std::vector<int32_t> matched, best, tied;
  std::vector<std::pair<int32_t, int32_t>> forced;  // anchor, box
  std::unordered_set<int32_t> taken;

  for (size_t index = 0; index < boxes.size(); ++index) {
    const Box& box = boxes[index];
    if (!HasArea(box) || anchors_.empty()) continue;
    BoundRuns(box, bounds.data());
    // The most promising run goes first, so that `most` rules out as many of the others as it can.
    const size_t top = Largest(bounds);
    double most = rules_.force == Force::kNone ? 2 : 0;
    best.clear();
    const auto visit = [&](size_t run) {
      double ious[kRun];
      ScoreRun(run, box, ious);
      for (size_t lane = 0; lane < kRun; ++lane) {
        const double iou = ious[lane];
        if (iou < std::min(most, rules_.negative_iou) || iou == 0) continue;
        const int32_t anchor = run * kRun + lane;
        if (iou >= most && !taken.count(anchor)) {
          if (iou > most) best.clear();
          most = iou;
          best.push_back(anchor);
        }
        if (iou < rules_.negative_iou) continue;
        int32_t& match = matches[anchor];
        if (match == kBackground) matched.push_back(anchor);
        if (match == kBackground || iou > Iou(anchors_[anchor], boxes[match])) match = index;
      }
    };
    visit(top);
    for (size_t run = 0; run < bounds.size(); ++run) {
      if (bounds[run] > std::min(most, rules_.negative_iou) && run != top) visit(run);
    }

    if (rules_.force == Force::kBest && !best.empty()) {
      forced.emplace_back(*std::min_element(best.begin(), best.end()), index);
      taken.insert(forced.back().first);
    } else if (most < rules_.positive_iou) {
      tied.insert(tied.end(), best.begin(), best.end());
    }
  }

  for (const int32_t anchor : matched) {
    if (Iou(anchors_[anchor], boxes[matches[anchor]]) < rules_.positive_iou) matches[anchor] = kIgnored;
  }
  for (const auto& [anchor, box] : forced) matches[anchor] = box;
  MatchToBestBoxes(std::move(tied), boxes, matches);
  for (const Box& crowd : crowds) {
    if (HasArea(crowd)) IgnoreCrowd(crowd, matches);
  }
}

void Assigner::WriteOffsets(const std::vector<Box>& boxes, const int32_t* matches, const Offsets& units,
                            float* offsets) const {
  std::fill_n(offsets, 4 * anchors_.size(), 0.f);
  ForEachMatch(matches, anchors_.size(), [&](size_t i) {
    const Offsets encoded = EncodeOffsets(anchors_[i], boxes[matches[i]]);
    for (int k = 0; k < 4; ++k) offsets[4 * i + k] = encoded[k] / units[k];
  });
}

}  // namespace tfpicpac
