#include "ops/engine/stand_ins.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <mutex>

#include "ops/common/error.h"
#include "ops/common/random.h"

namespace tfpicpac {
namespace {

// How many records are tried in a bad one's place before the source counts as bad.
constexpr int64_t kMostStandIns = 100;

std::mutex mutex;
// Never destroyed: TensorFlow's threads may still be at work while the process exits.
auto& reasons = *new std::map<std::pair<std::string, int64_t>, std::string>;

// Prints a warning the first time that a record is noted.
void NoteSkipped(const Origin& origin, const std::string& reason) {
  const std::lock_guard lock(mutex);
  if (!reasons.try_emplace({origin.path, origin.record}, reason).second) return;
  std::string line = origin.Describe() + ": " + reason;
  // A file's name must not be able to steer the terminal.
  std::replace_if(line.begin(), line.end(), [](unsigned char c) { return c < 0x20 || c == 0x7F; }, '?');
  std::fprintf(stderr, "tfpicpac: skipping %s\n", line.c_str());
}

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

std::vector<Skipped> ListSkipped() {
  const std::lock_guard lock(mutex);
  std::vector<Skipped> list;
  for (const auto& [place, reason] : reasons) list.push_back({{place.first, place.second}, reason});
  return list;
}

}  // namespace tfpicpac
