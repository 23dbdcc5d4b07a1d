#include "ops/engine/skipped.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <mutex>

namespace tfpicpac {
namespace {

std::mutex mutex;
// Never destroyed: TensorFlow's threads may still be at work while the process exits.
auto& reasons = *new std::map<std::pair<std::string, int64_t>, std::string>;

}  // namespace

void NoteSkipped(const Origin& origin, const std::string& reason) {
  const std::lock_guard lock(mutex);
  if (!reasons.try_emplace({origin.path, origin.record}, reason).second) return;
  std::string line = origin.Describe() + ": " + reason;
  // A file's name must not be able to steer the terminal.
  std::replace_if(line.begin(), line.end(), [](unsigned char c) { return c < 0x20 || c == 0x7F; }, '?');
  std::fprintf(stderr, "tfpicpac: skipping %s\n", line.c_str());
}

std::vector<Skipped> ListSkipped() {
  const std::lock_guard lock(mutex);
  std::vector<Skipped> list;
  for (const auto& [place, reason] : reasons) list.push_back({{place.first, place.second}, reason});
  return list;
}

}  // namespace tfpicpac
