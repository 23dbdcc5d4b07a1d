#include "ops/engine/stand_ins.h"

#include <algorithm>

#include "ops/common/error.h"
#include "ops/common/random.h"
#include "ops/engine/skipped.h"

namespace tfpicpac {
namespace {

// How many records are tried in a bad one's place before the source counts as bad.
constexpr int64_t kMostStandIns = 100;

}  // namespace

void LoadOrReplace(const Source& source, int64_t position, OnError on_error, Candidates& candidates,
                   uint64_t shuffle_key, const LoadRecord& load) {
  const Pool& pool = candidates.pool;
  for (int64_t tries = 0;;) {
    if (position < 0 || position >= source.size()) {
      Fail(ErrorKind::kBadArgument, "position ", position, " is outside the source's ", source.size(),
           " records");
    }
    try {
      load(position, tries > 0);
      return;
    } catch (const Error& error) {
      const auto* partner = dynamic_cast<const PartnerError*>(&error);
      const Origin origin = source.Locate(partner ? partner->position : position);
      const bool skippable = error.kind() == ErrorKind::kBadData;
      if (!skippable || on_error != OnError::kSkip) {
        Fail(error.kind(), origin.Describe(), ": ", error.what(),
             skippable && on_error == OnError::kRaise ? " (on_error=\"skip\" passes over bad records)" : "");
      }
      NoteSkipped(origin, error.what());
      if (partner) candidates.bad.push_back(partner->position);
      if (partner ? candidates.bad.size() > kMostStandIns : tries == std::min(pool.size, kMostStandIns)) {
        Fail(ErrorKind::kBadData, "found no usable stand-in in ", tries + candidates.bad.size(),
             " tries, so most of the source is bad. ", origin.Describe(), ": ", error.what());
      }
      if (!partner) position = pool[Permute(tries++, pool.size, shuffle_key)];
    }
  }
}

}  // namespace tfpicpac
