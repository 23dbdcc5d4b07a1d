#include "ops/common/stage_clock.h"

#include <chrono>
#include <mutex>
#include <utility>

namespace tfpicpac {
namespace {

using Clock = std::chrono::steady_clock;

struct ThreadClock {
  Stage stage = Stage::kNone;
  Clock::time_point since;
  StageTotals sample;  // of the one in hand

  Stage Switch(Stage next) {
    const Clock::time_point now = Clock::now();
    if (stage != Stage::kNone)
      sample.seconds[size_t(stage)] += std::chrono::duration<double>(now - since).count();
    since = now;
    return std::exchange(stage, next);
  }
};

thread_local ThreadClock thread_clock;
std::mutex mutex;
StageTotals totals;  // guarded by mutex

}  // namespace

std::atomic<bool> InStage::running_{false};

Stage InStage::Enter(Stage stage) { return thread_clock.Switch(stage); }

void InStage::Leave(Stage outer) {
  const Stage left = thread_clock.Switch(outer);
  if (outer != Stage::kNone) return;
  const StageTotals sample = std::exchange(thread_clock.sample, {});
  if (left != Stage::kSample) return;  // the clock was started in the middle of this sample
  const std::lock_guard lock(mutex);
  for (size_t i = 0; i < sample.seconds.size(); ++i) totals.seconds[i] += sample.seconds[i];
  ++totals.samples;
}

StageTotals SwitchStageClock(bool on) {
  InStage::running_ = on;
  const std::lock_guard lock(mutex);
  return std::exchange(totals, {});
}

}  // namespace tfpicpac
