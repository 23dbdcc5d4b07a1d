#include "ops/engine/lent_tables.h"

#include <map>

#include "ops/common/error.h"
#include "ops/records/fork_safe_mutex.h"

namespace tfpicpac {
namespace {

// It is never destroyed, since kernels may outlive static objects.
std::map<std::string, std::weak_ptr<const SampleTable>>& TablesByToken() {
  static auto& table = *new std::map<std::string, std::weak_ptr<const SampleTable>>;
  return table;
}

}  // namespace

void LendTable(const std::string& token, const std::shared_ptr<const SampleTable>& table) {
  const std::lock_guard lock(ForkSafeMutex<SampleTable>());
  auto& lent = TablesByToken();
  for (auto entry = lent.begin(); entry != lent.end();) {
    entry = entry->second.expired() ? lent.erase(entry) : std::next(entry);
  }
  lent[token] = table;
}

std::shared_ptr<const SampleTable> BorrowTable(const std::string& token) {
  const std::lock_guard lock(ForkSafeMutex<SampleTable>());
  if (const auto entry = TablesByToken().find(token); entry != TablesByToken().end()) {
    if (auto table = entry->second.lock()) return table;
  }
  Fail(ErrorKind::kIo,
       "the dataset reads arrays or a table that are not in this process's memory, as happens ",
       "in a saved graph or a tf.data service worker; call tp.dataset here, or store the data with ",
       "tp.import_data and read that database");
}

}  // namespace tfpicpac
