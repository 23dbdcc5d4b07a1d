// What is remembered about a source's images to decode them faster next time: JPEG seek indexes and, on
// request, decoded pixels. It changes speed, never results.
//
// Entries are added until a budget is spent, and never removed: under a shuffle no eviction would raise the
// share of hits, and readers then need no lock.
#pragma once

#include <atomic>
#include <memory>

#include "ops/sample/sample.h"

namespace tfpicpac {

class DecodeCache {
 public:
  DecodeCache(int64_t count, int64_t index_budget, int64_t pixel_budget);
  ~DecodeCache();

  Decoded Decode(const Sample& sample, DecodeRequest request, Arena& arena);

 private:
  struct Entry;

  Bytes SeekIndex(const Sample& sample);
  // The whole image, which is kept if the budget allows. Nothing if it is unlikely to fit, or is damaged.
  std::optional<Decoded> CachePixels(const Sample& sample, DecodeRequest request, int kind, Arena& arena);
  const Entry* Find(const Sample& sample, int kind) const;
  const Entry* Add(const Sample& sample, int kind, std::unique_ptr<Entry> entry);
  // Takes an entry of this many bytes from a budget, unless less is left.
  static bool Spend(std::atomic<int64_t>& budget, size_t bytes);

  // A list of entries for each position. The table comes from calloc, so its pages cost nothing until
  // written.
  std::unique_ptr<std::atomic<Entry*>[], void (*)(void*)> lists_;
  int64_t count_;
  std::atomic<int64_t> index_budget_, pixel_budget_;  // bytes left
};

}  // namespace tfpicpac
