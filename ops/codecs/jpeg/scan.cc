#include "ops/codecs/jpeg/scan.h"

#include <algorithm>
#include <vector>

#include "ops/codecs/jpeg/seek_index.h"
#include "ops/codecs/jpeg/survey.h"

namespace tfpicpac::jpeg {
namespace {

// Below this size of scan, skimming saves less than its tables cost to make.
constexpr size_t kMinBytesToSkim = 4096;

// What one stream decodes: the MCUs from `from` up to `end_mcu`, which is at or before `to`.
struct Stretch {
  SeekPoint from, to;
  int end_mcu;
};

struct Plan {
  const Stretch* stretches;
  int count;
  bool skim_outside;  // whether there is much to pass over on the way to the wanted MCUs
};

// Points that a survey has found, to stand in for an index. The last interval runs to the end of the scan.
class Surveyed {
 public:
  explicit Surveyed(const Header& header) : end_(EndOfScan(header)) {}

  void Add(const SeekPoint& point) { points_.push_back(point); }
  SeekPoint Point(size_t number) const { return number < points_.size() ? points_[number] : end_; }
  int Before(int mcu) const {
    const auto is_before = [=](const SeekPoint& point) { return point.mcu <= mcu; };
    return std::partition_point(points_.begin(), points_.end(), is_before) - points_.begin() - 1;
  }

 private:
  std::vector<SeekPoint> points_{SeekPoint{}};
  SeekPoint end_;
};

// The MCUs from index point `first` up to `end_mcu`, which lies in the interval before point `last`.
struct Span {
  int first, last, end_mcu;
};

// A span for each row. Where two rows need MCUs between the same two points, the earlier span goes on to the
// point at which the later one starts, so nothing is decoded twice. Returns how many there are.
template <typename Index>
int FindSpans(const Header& header, const Index& index, Rect mcus, Span* spans) {
  int count = 0, last = 0;
  for (int y = mcus.y0; y < mcus.y1; ++y) {
    const int begin = y * header.mcus_x + mcus.x0, end = begin + mcus.width();
    const int first = std::max(index.Before(begin), last), start = index.Point(first).mcu;
    if (begin < start) spans[count - 1].end_mcu = std::min(end, start);
    last = index.Before(end - 1) + 1;
    if (first < last) spans[count++] = {first, last, end};
  }
  return count;
}

// An idle lane costs as much as a busy one, so stretches get shorter towards the end, and lanes finish
// together.
constexpr int kShareOfRemainder = 7;

template <typename Index>
std::optional<Plan> MakePlan(const Header& header, const Index& index, Rect mcus, bool skim_outside,
                             Arena& arena) {
  Span* spans = arena.Allocate<Span>(mcus.height());
  const int span_count = FindSpans(header, index, mcus, spans);
  int intervals = 0;
  for (int i = 0; i < span_count; ++i) intervals += spans[i].last - spans[i].first;

  Stretch* stretches = arena.Allocate<Stretch>(intervals);
  int count = 0;
  uint64_t bit = 0;
  for (int i = 0; i < span_count; ++i) {
    for (Span rest = spans[i]; rest.first < rest.last;) {
      const int taken = std::min(rest.last - rest.first, DivideUp(intervals, kShareOfRemainder));
      const SeekPoint from = index.Point(rest.first), to = index.Point(rest.first + taken);
      if (from.bit < bit || to.bit < from.bit) return std::nullopt;
      stretches[count++] = {from, to, std::min(rest.end_mcu, to.mcu)};
      bit = to.bit;
      rest.first += taken;
      intervals -= taken;
    }
  }
  if (bit > EndOfScan(header).bit) return std::nullopt;
  return Plan{stretches, count, skim_outside};
}

class Scheduler {
 public:
  Scheduler(const Header& header, const Plan& plan, Rect mcus, Lanes& lanes, BlockSink& sink)
      : header_(header), plan_(plan), mcus_(mcus), lanes_(lanes), sink_(sink) {}

  bool Run(Arena& arena) {
    size_t buffer_size = 0;
    for (int i = 0; i < plan_.count; ++i) {
      buffer_size = std::max(buffer_size, Stream::BufferSize(plan_.stretches[i].from, plan_.stretches[i].to));
    }
    int busy = std::min(plan_.count, Lanes::kCount);
    for (int lane = 0; lane < busy; ++lane) {
      tasks_[lane].buffer = arena.Allocate<uint8_t>(buffer_size);
      OpenNextStretch(tasks_[lane]);
      if (!StartChunk(lane)) return false;
    }
    while (busy > 0) {
      const auto [lane, valid] = lanes_.Run(/*alone=*/plan_.count == 1);
      if (!valid || !FinishChunk(lane)) return false;
      Task& task = tasks_[lane];
      if (task.stream.mcu() == task.end_mcu) {
        if (opened_ == plan_.count) {
          lanes_.Idle(lane);
          --busy;
          continue;
        }
        OpenNextStretch(task);
      }
      if (!StartChunk(lane)) return false;
    }
    return true;
  }

 private:
  struct Task {
    Stream stream;
    uint8_t* buffer;
    int end_mcu;
    int x, y;     // of the chunk's first MCU
    bool wanted;  // a chunk lies wholly inside the rectangle or wholly outside
  };

  void OpenNextStretch(Task& task) {
    const Stretch& stretch = plan_.stretches[opened_++];
    task.stream.Open(header_, stretch.from, stretch.to, task.buffer);
    task.end_mcu = stretch.end_mcu;
    task.x = stretch.from.mcu % header_.mcus_x;
    task.y = stretch.from.mcu / header_.mcus_x;
  }

  bool StartChunk(int lane) {
    Task& task = tasks_[lane];
    task.wanted = task.y >= mcus_.y0 && task.x >= mcus_.x0 && task.x < mcus_.x1;
    const int boundary = task.wanted
                             ? task.y * header_.mcus_x + mcus_.x1
                             : std::max(task.y + (task.x >= mcus_.x1), mcus_.y0) * header_.mcus_x + mcus_.x0;
    const int count = std::min(boundary, task.end_mcu) - task.stream.mcu();
    if (!task.stream.StartChunk(lanes_, lane, count, !task.wanted && plan_.skim_outside)) return false;
    if (task.wanted) sink_.Expect(task.x, task.y, task.stream.chunk_mcus());
    return true;
  }

  bool FinishChunk(int lane) {
    Task& task = tasks_[lane];
    if (!task.stream.FinishChunk(lanes_, lane)) return false;
    const int count = task.stream.chunk_mcus();
    if (task.wanted) {
      sink_.Take(task.x, task.y, count, task.stream.chunk_blocks());
    } else if (!plan_.skim_outside) {
      std::fill_n(task.stream.chunk_blocks(), count * header_.mcu_blocks * kBlockSize, 0);
    }
    for (task.x += count; task.x >= header_.mcus_x; task.x -= header_.mcus_x) ++task.y;
    return true;
  }

  const Header& header_;
  const Plan plan_;
  const Rect mcus_;
  Lanes& lanes_;
  BlockSink& sink_;
  Task tasks_[Lanes::kCount];
  int opened_ = 0;
};

}  // namespace

bool DecodeScan(const Header& header, Bytes seek_index, Rect mcus, Detail detail, BlockSink& sink,
                Arena& arena) {
  const auto follow = [&](Lanes& lanes, const auto& index, bool skim_outside) {
    const std::optional<Plan> plan = MakePlan(header, index, mcus, skim_outside, arena);
    return plan && Scheduler(header, *plan, mcus, lanes, sink).Run(arena);
  };
  if (const auto index = SeekIndex::Open(header, seek_index)) {
    Lanes* lanes = Lanes::For(header, detail);
    if (lanes && follow(*lanes, *index, false)) return true;
  }
  Lanes* lanes = Lanes::For(header, detail);
  if (!lanes) return false;
  Surveyed surveyed(header);
  const bool skim = header.scan.size() >= kMinBytesToSkim;
  if (skim) {
    // Skimming to the last MCU and then decoding, both in all lanes, is faster than one pass in one lane.
    const int end_mcu = (mcus.y1 - 1) * header.mcus_x + mcus.x1;
    const auto keep = [&](const SeekPoint& point) { surveyed.Add(point); };
    Survey(header, *lanes, end_mcu - lanes->chunk_mcus(), lanes->chunk_mcus(), keep, arena);
  }
  return follow(*lanes, surveyed, skim);
}

}  // namespace tfpicpac::jpeg
