#include "ops/codecs/jpeg/stream.h"

#include <algorithm>
#include <climits>

#include "ops/codecs/jpeg/stuffing.h"

namespace tfpicpac::jpeg {
namespace {

constexpr uint8_t kFirstRestartMarker = 0xD0;

}  // namespace

void Stream::Open(const Header& header, const SeekPoint& from, const SeekPoint& to, uint8_t* buffer) {
  header_ = &header;
  to_ = to;
  mcu_ = from.mcu;
  dc_ = from.dc;
  const int interval = header.restart_interval;
  next_restart_ = interval ? DivideUp(std::max(mcu_, 1), interval) * interval : INT_MAX;
  buffer_ = buffer;
  source_end_ = Data(header.scan) + (to.bit + 7) / 8;
  Fill(Data(header.scan) + from.bit / 8);
  position_.bit = from.bit % 8;
}

void Stream::Fill(const uint8_t* from) {
  told_ = buffer_;
  stuffed_ = 0;
  origin_ = source_ = from;
  uint8_t* to = buffer_;
  Unstuff(source_, source_end_, to);
  filled_ = to;
  position_ = {buffer_, 0};
}

// Like libjpeg, it passes over spare bytes before the marker. Some cameras write them.
bool Stream::Restart() {
  const uint8_t* marker = source_;
  while (marker < source_end_ && *marker == 0xFF) ++marker;
  const int number = mcu_ / header_->restart_interval - 1;
  if (marker == source_ || marker >= source_end_ || *marker != kFirstRestartMarker + number % 8) return false;
  Fill(marker + 1);
  dc_ = {};
  next_restart_ += header_->restart_interval;
  return true;
}

bool Stream::StartChunk(Lanes& lanes, int lane, int max_mcus, bool skim) {
  if (mcu_ == next_restart_ && !Restart()) return false;
  chunk_mcus_ = std::min({max_mcus, lanes.chunk_mcus(), next_restart_ - mcu_});
  chunk_blocks_ = lanes.Start(lane, position_, chunk_mcus_, skim);
  return true;
}

bool Stream::FinishChunk(Lanes& lanes, int lane) {
  position_ = lanes.position(lane);
  lanes.PredictDc(lane, chunk_mcus_, dc_);
  mcu_ += chunk_mcus_;
  return BitsLeft() >= 0 && (mcu_ < to_.mcu || AgreesWithEnd());
}

bool Stream::SkipByte(const Lanes& lanes, int lane) {
  position_ = {lanes.position(lane).byte + 1, 0};
  return BitsLeft() > 0;
}

bool Stream::AgreesWithEnd() const {
  if (mcu_ == header_->num_mcus()) return true;  // spare bytes may follow
  return source_ >= source_end_ && BitsLeft() == static_cast<ptrdiff_t>(-to_.bit % 8) && dc_ == to_.dc;
}

SeekPoint Stream::Tell() {
  while (told_ < position_.byte) {
    stuffed_ += *told_++ == 0xFF;
    const void* next = std::memchr(told_, 0xFF, filled_ - told_);
    told_ = next ? static_cast<const uint8_t*>(next) : filled_;
  }
  const uint64_t byte = (origin_ - Data(header_->scan)) + (position_.byte - buffer_) + stuffed_;
  return {mcu_, byte * 8 + position_.bit, dc_};
}

}  // namespace tfpicpac::jpeg
