#include "ops/order/starts.h"

#include <map>
#include <mutex>

#include "ops/common/error.h"

namespace tfpicpac {
namespace {

std::mutex first_steps_mutex;
// Never destroyed: TensorFlow's threads may still be at work while the process exits.
auto& first_steps = *new std::map<int64_t, int64_t>;

}  // namespace

void SetFirstStep(int64_t token, int64_t step) {
  const std::lock_guard lock(first_steps_mutex);
  first_steps[token] = step;
}

int64_t FirstStep(int64_t token) {
  const std::lock_guard lock(first_steps_mutex);
  const auto found = first_steps.find(token);
  if (found == first_steps.end()) {
    Fail(ErrorKind::kBadArgument,
         "tp.Resume cannot reach a dataset that runs in another process, as in the tf.data service; pass "
         "start_step=initial_epoch * steps_per_epoch instead");
  }
  return found->second;
}

}  // namespace tfpicpac
