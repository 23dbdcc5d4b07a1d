#include "ops/engine/prefetcher.h"

#include <algorithm>
#include <utility>

namespace tfpicpac {
namespace {

constexpr int64_t kStepsLookedAtOnce = 8;  // so that the first batch does not wait for all to be planned
constexpr int64_t kStepsOutOfTurn = 256;   // parallel calls may overtake each other by this much

}  // namespace

Prefetcher::Prefetcher(const Spec& sampler_spec) {
  const Spec& spec = sampler_spec["prefetch"];
  if (spec.null()) return;
  storage_ = Storage::Open(spec["source"]);
  stride_ = spec["stride"].Integer(1, int64_t{1} << 24);
  reach_ = spec["steps"].Integer(1, int64_t{1} << 32) * stride_;
  end_ = spec["end"].Integer(0, int64_t{1} << 52);
}

void Prefetcher::LookAhead(const Sampler& sampler, const Pool& pool, uint64_t seed, uint64_t pass_key,
                           int64_t step) const {
  if (!storage_ || step < 0 || step >= end_) return;
  const std::unique_ptr<Source> source = storage_->MakeSource({});
  std::vector<int64_t> positions;
  {
    const std::lock_guard lock(mutex_);
    const bool is_new_pass = std::exchange(pass_key_, pass_key) != pass_key;
    if (is_new_pass || next_ < step || next_ > step + reach_ + kStepsOutOfTurn * stride_) next_ = step;
    const int64_t end = std::min({end_, step + reach_ + 1, next_ + kStepsLookedAtOnce * stride_});
    for (; next_ < end; next_ += stride_) {
      for (const Pick& pick : sampler.Step(pool, seed, pass_key, next_)) {
        if (pick.position < 0 || pick.position >= source->size()) continue;
        source->Prefetch(pick.position);
        positions.push_back(pick.position);
      }
    }
    // Links are followed one call later, when their records have mostly arrived.
    positions.swap(unlinked_);
  }
  for (const int64_t position : positions) source->PrefetchLinked(position);
}

}  // namespace tfpicpac
