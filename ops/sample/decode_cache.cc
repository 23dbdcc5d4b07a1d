#include "ops/sample/decode_cache.h"

#include <cstdlib>
#include <string>
#include <utility>

#include "ops/codecs/jpeg/jpeg.h"
#include "ops/common/error.h"

namespace tfpicpac {
namespace {

// An entry's kind is this, or says which request its pixels answer.
constexpr int kIndex = 0;
int PixelKind(const DecodeRequest& request) {
  return request.shrink << 2 | request.exact << 1 | request.grey;
}

// Below this size, a JPEG is too short for seeking to save what an entry costs.
constexpr size_t kSmallestIndexed = 4096;

}  // namespace

struct DecodeCache::Entry {
  std::string bytes;
  Decoded decoded;  // views of `bytes`
  int kind = 0;
  uint64_t stamp = 0;
  Entry* next = nullptr;
};

DecodeCache::DecodeCache(int64_t count, int64_t index_budget, int64_t pixel_budget)
    : lists_(static_cast<std::atomic<Entry*>*>(std::calloc(count + 1, sizeof(Entry*))), std::free),
      count_(count),
      index_budget_(index_budget),
      pixel_budget_(pixel_budget) {
  if (!lists_) throw std::bad_alloc();
}

DecodeCache::~DecodeCache() {
  for (int64_t i = 0; i < count_; ++i) {
    for (Entry* entry = lists_[i]; entry;) delete std::exchange(entry, entry->next);
  }
}

const DecodeCache::Entry* DecodeCache::Find(const Sample& sample, int kind) const {
  const Entry* entry = lists_[sample.position].load(std::memory_order_acquire);
  while (entry && (entry->kind != kind || entry->stamp != sample.stamp)) entry = entry->next;
  return entry;
}

const DecodeCache::Entry* DecodeCache::Add(const Sample& sample, int kind, std::unique_ptr<Entry> entry) {
  entry->kind = kind;
  entry->stamp = sample.stamp;
  while (!lists_[sample.position].compare_exchange_weak(entry->next, entry.get())) {
  }
  return entry.release();
}

bool DecodeCache::Spend(std::atomic<int64_t>& budget, size_t bytes) {
  constexpr int64_t kOverhead = sizeof(Entry) + 192;  // with the layers and the allocator's headers
  const int64_t cost = bytes + kOverhead;
  for (int64_t left = budget.load(); left >= cost;) {
    if (budget.compare_exchange_weak(left, left - cost)) return true;
  }
  return false;
}

Bytes DecodeCache::SeekIndex(const Sample& sample) {
  if (sample.info.format != Format::kJpeg || sample.image().size() < kSmallestIndexed) return {};
  if (const auto stored = sample.record.Find(Extra::kSeekIndex)) return *stored;
  if (const Entry* entry = Find(sample, kIndex)) return entry->bytes;
  if (index_budget_.load(std::memory_order_relaxed) == 0) return {};
  auto entry = std::make_unique<Entry>();
  entry->bytes = jpeg::BuildSeekIndex(sample.image());
  entry->bytes.shrink_to_fit();
  if (Spend(index_budget_, entry->bytes.size())) return Add(sample, kIndex, std::move(entry))->bytes;
  index_budget_ = 0;  // or indexes would go on being built only to be dropped
  return {};
}

std::optional<Decoded> DecodeCache::CachePixels(const Sample& sample, DecodeRequest request, int kind,
                                                Arena& arena) {
  const ImageInfo& info = sample.info;
  const int64_t shrink = request.shrink;
  const int64_t most =
      int64_t{info.width} * info.height / (shrink * shrink) * info.channels * ByteSize(info.depth);
  if (most >= pixel_budget_.load(std::memory_order_relaxed)) return std::nullopt;

  auto entry = std::make_unique<Entry>();
  request.region = {0, 0, info.width, info.height};
  request.seek_index = sample.record.Find(Extra::kSeekIndex).value_or(Bytes());
  try {
    entry->decoded = DecodeRegion(sample.image(), info, request, arena);
  } catch (const Error&) {
    return std::nullopt;  // the damage may lie outside the region, where it does no harm without a cache
  }
  size_t size = Arena::kSlack;
  for (const Layer& layer : entry->decoded.layers) size += layer.pixels.row_bytes() * layer.pixels.height;
  if (!Spend(pixel_budget_, size)) {
    pixel_budget_ = 0;  // what is left is of no use, and whole images would go on being decoded for it
    return entry->decoded;
  }
  entry->bytes.resize(size);
  auto* to = reinterpret_cast<uint8_t*>(entry->bytes.data());
  for (Layer& layer : entry->decoded.layers) {
    const Pixels from = layer.pixels;
    layer.pixels.data = to;
    layer.pixels.stride = from.row_bytes();
    CopyRows(from, layer.pixels);
    to = layer.pixels.Row(from.height);
  }
  return Add(sample, kind, std::move(entry))->decoded;
}

Decoded DecodeCache::Decode(const Sample& sample, DecodeRequest request, Arena& arena) {
  request = Effective(request, sample.info);
  const int kind = PixelKind(request);
  if (const Entry* entry = Find(sample, kind)) return entry->decoded;
  if (std::optional<Decoded> whole = CachePixels(sample, request, kind, arena)) return *std::move(whole);
  request.seek_index = SeekIndex(sample);
  return DecodeRegion(sample.image(), sample.info, request, arena);
}

}  // namespace tfpicpac
