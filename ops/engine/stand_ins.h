// What happens when a record is bad: an error that names it, or another record in its place.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ops/engine/source.h"
#include "ops/order/sampler.h"

namespace tfpicpac {

// kRaise suggests on_error="skip" in its message. kRaisePlainly is for callers that lack that option.
enum class OnError { kRaise, kSkip, kRaisePlainly };

// The records that may stand in for a sample, or be mixed into it.
struct Candidates {
  Pool pool;
  std::vector<int64_t> bad;  // positions that have failed as its partners
};

using LoadRecord = std::function<void(int64_t position, bool stand_in)>;

// Calls `load` for the record at `position`. With kSkip, it calls it again after each bad record. A bad
// partner joins `candidates.bad`. A bad sample gives way to the next record in a shuffle of the pool by
// `shuffle_key`. Errors name the record that caused them.
void LoadOrReplace(const Source& source, int64_t position, OnError on_error, Candidates& candidates,
                   uint64_t shuffle_key, const LoadRecord& load);

struct Skipped {
  Origin origin;
  std::string reason;
};

// The bad records that this process has skipped, by path and record.
std::vector<Skipped> ListSkipped();

}  // namespace tfpicpac
