// Where the engine's time goes, for `tfpicpac bench`. While the clock is off, a stage costs one load.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace tfpicpac {

// kSample is entered once for each sample, and gets the time that no other stage claims.
enum class Stage { kRead, kDecode, kResample, kColour, kSample, kNone };

struct StageTotals {
  std::array<double, size_t(Stage::kNone)> seconds{};  // of all threads, waiting included
  int64_t samples = 0;
};

// Turns the process's clock on or off, and returns what it has counted since the last call.
StageTotals SwitchStageClock(bool on);

// Charges this thread's time to a stage while it lives, except for that of stages inside it.
class InStage {
 public:
  explicit InStage(Stage stage) : timed_(running_.load(std::memory_order_relaxed)) {
    if (timed_) outer_ = Enter(stage);
  }
  ~InStage() {
    if (timed_) Leave(outer_);
  }
  InStage(const InStage&) = delete;

 private:
  friend StageTotals SwitchStageClock(bool on);

  static Stage Enter(Stage stage);
  static void Leave(Stage outer);

  static std::atomic<bool> running_;
  bool timed_;
  Stage outer_ = Stage::kNone;
};

}  // namespace tfpicpac
