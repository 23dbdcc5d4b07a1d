#include "ops/codecs/jpeg/survey.h"

#include <algorithm>
#include <climits>
#include <vector>

namespace tfpicpac::jpeg {
namespace {

// In bytes. Lanes with less than the smallest share would spend most of their time falling into step. The
// largest keeps their buffers in the level 2 cache.
constexpr size_t kSmallestShare = 768, kLargestShare = 48 << 10;

// How far a lane may read past its share: more than the longest chunk, with stuffing.
constexpr size_t kOverrunBytes = 16 << 10;

// If the next lane is not met within this many MCUs, it is given up. On photos it is met within about five.
constexpr int kLongestOverrun = 96;

constexpr size_t kUsualPoints = 512;  // in a share

// One lane's part in a round.
struct Scout {
  Stream stream;
  uint8_t* buffer = nullptr;
  uint64_t end_bit;               // of its share
  std::vector<SeekPoint> points;  // whose MCU numbers and DC values count from its guess
  int overrun;
  size_t sought;  // the first of the next scout's points that this one has not passed
  bool met;       // whether its last point is that one
};

class Surveyor {
 public:
  Surveyor(const Header& header, Lanes& lanes, int stride, Arena& arena)
      : header_(header), lanes_(lanes), stride_(stride), arena_(arena) {}

  // Skims about as far as `end_mcu` should be, and moves `last` on. Returns false if it got nowhere.
  bool Round(SeekPoint& last, int end_mcu, const PointUser& use) {
    const uint64_t bytes_left = (EndOfScan(header_).bit - last.bit) / 8;
    const uint64_t wanted = bytes_left * (end_mcu - last.mcu) / (header_.num_mcus() - last.mcu) + 1;
    const int most = guessing_ && wanted >= Lanes::kCount * kSmallestShare ? Lanes::kCount : 1;
    Deal(last, std::min<uint64_t>(wanted / most + 1, kLargestShare), most);
    Skim();
    // Components that share their tables never fall into step.
    if (count_ > 1 && !scouts_[0].met) guessing_ = ++misses_ < 2;
    const int before = last.mcu;
    Gather(last, use);
    return last.mcu > before;
  }

 private:
  // The first restart marker after `from` that is at or past `byte`, where a guess is always right.
  std::optional<SeekPoint> MarkerAt(const SeekPoint& from, size_t byte) const {
    const int interval = header_.restart_interval;
    int64_t mcu = int64_t{DivideUp(std::max(from.mcu, 1), interval)} * interval;
    const Bytes scan = header_.scan.substr(0, std::min(EndOfScan(header_).bit / 8, byte + kOverrunBytes));
    for (size_t at = from.bit / 8; (at = scan.find('\xFF', at)) != Bytes::npos; ++at) {
      if ((Data(header_.scan)[at + 1] & 0xF8) != 0xD0) continue;
      if (mcu >= header_.num_mcus()) break;
      if (at >= byte) return SeekPoint{int(mcu), at * 8};
      mcu += interval;
    }
    return std::nullopt;
  }

  void Deal(SeekPoint from, size_t share, int most) {
    const uint64_t end_of_scan = EndOfScan(header_).bit;
    for (count_ = 0; count_ < most;) {
      Scout& scout = scouts_[count_++];
      scout.end_bit = std::min((from.bit / 8 + share) * 8, end_of_scan);
      const std::optional<SeekPoint> next =
          header_.restart_interval ? MarkerAt(from, scout.end_bit / 8) : SeekPoint{0, scout.end_bit};
      if (next) scout.end_bit = next->bit;
      if (!scout.buffer) scout.buffer = arena_.Allocate<uint8_t>(BufferSize());
      scout.stream.Open(header_, from, {INT_MAX, std::min(scout.end_bit + kOverrunBytes * 8, end_of_scan)},
                        scout.buffer);
      scout.points.clear();
      scout.points.reserve(kUsualPoints);
      scout.overrun = scout.sought = scout.met = 0;
      if (!next || scout.end_bit == end_of_scan) break;
      from = *next;
    }
  }

  size_t BufferSize() const {
    const uint64_t bits = (kLargestShare + 2 * kOverrunBytes) * 8;
    return Stream::BufferSize({}, {0, std::min(bits, EndOfScan(header_).bit)});
  }

  void Skim() {
    int busy = 0;
    for (int lane = 0; lane < count_; ++lane)
      busy += scouts_[lane].stream.StartChunk(lanes_, lane, stride_, true);
    while (busy > 0) {
      const auto [lane, valid] = lanes_.Run(/*alone=*/count_ == 1);
      if (valid ? GoOn(lane) : GuessAgain(lane)) continue;
      lanes_.Idle(lane);
      --busy;
    }
  }

  // Each of these two returns whether the lane has started another chunk.

  bool GoOn(int lane) {
    Scout& scout = scouts_[lane];
    if (!scout.stream.FinishChunk(lanes_, lane)) return false;
    const uint64_t bit = scout.points.emplace_back(scout.stream.Tell()).bit;
    if (bit < scout.end_bit) return scout.stream.StartChunk(lanes_, lane, stride_, true);
    if (lane + 1 == count_ || ++scout.overrun > kLongestOverrun) return false;
    const std::vector<SeekPoint>& ahead = scouts_[lane + 1].points;
    while (scout.sought < ahead.size() && ahead[scout.sought].bit < bit) ++scout.sought;
    scout.met = scout.sought < ahead.size() && ahead[scout.sought].bit == bit;
    return !scout.met && scout.stream.StartChunk(lanes_, lane, 1, true);
  }

  // An invalid code is damage, unless the lane may still be out of step.
  bool GuessAgain(int lane) {
    Scout& scout = scouts_[lane];
    if (lane == 0 || header_.restart_interval || scouts_[lane - 1].overrun || scout.overrun) return false;
    scout.points.clear();
    return scout.stream.SkipByte(lanes_, lane) && scout.stream.StartChunk(lanes_, lane, stride_, true);
  }

  // Follows the first scout, which started from the truth, and then each that was met by the one before.
  void Gather(SeekPoint& last, const PointUser& use) const {
    SeekPoint shift;
    size_t first = 0;
    for (const Scout* scout = scouts_;; ++scout) {
      for (size_t i = first; i < scout->points.size() && last.mcu < header_.num_mcus(); ++i) {
        last = scout->points[i];
        last.mcu += shift.mcu;
        for (int c = 0; c < kMaxComponents; ++c) last.dc[c] += shift.dc[c];
        if (last.mcu < header_.num_mcus()) use(last);
      }
      if (!scout->met || last.mcu >= header_.num_mcus()) return;
      const SeekPoint& same = scout[1].points[scout->sought];
      shift.mcu = last.mcu - same.mcu;
      for (int c = 0; c < kMaxComponents; ++c) shift.dc[c] = last.dc[c] - same.dc[c];
      first = scout->sought + 1;
    }
  }

  const Header& header_;
  Lanes& lanes_;
  const int stride_;
  Arena& arena_;
  Scout scouts_[Lanes::kCount];
  int count_ = 0, misses_ = 0;
  bool guessing_ = true;
};

}  // namespace

bool Survey(const Header& header, Lanes& lanes, int end_mcu, int stride, const PointUser& use, Arena& arena) {
  Surveyor surveyor(header, lanes, stride, arena);
  for (SeekPoint last; last.mcu < end_mcu;) {
    if (!surveyor.Round(last, end_mcu, use)) return false;
  }
  return true;
}

}  // namespace tfpicpac::jpeg
