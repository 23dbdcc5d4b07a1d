#include "ops/common/simd.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <optional>

#include "ops/common/error.h"

namespace tfpicpac {
namespace {

constexpr std::string_view kSimdTargetNames[] = {"portable", "sse4", "avx2", "avx512"};

std::optional<SimdTarget> SimdTargetNamed(std::string_view name) {
  const auto found = std::find(std::begin(kSimdTargetNames), std::end(kSimdTargetNames), name);
  if (found == std::end(kSimdTargetNames)) return std::nullopt;
  return static_cast<SimdTarget>(found - kSimdTargetNames);
}

SimdTarget BestSimdTarget() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma")) {
    // Processors from before VBMI2 lower their clock for the widest vectors, and with it the model's speed.
    const bool avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vbmi2");
    return avx512 ? SimdTarget::kAvx512 : SimdTarget::kAvx2;
  }
  if (__builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt")) return SimdTarget::kSse4;
#endif
  return SimdTarget::kPortable;
}

// A library that is being loaded cannot report a wrong name, so the Python module does.
SimdTarget FirstSimdTarget() {
  const char* limit = std::getenv("TFPICPAC_SIMD");
  return std::min(BestSimdTarget(), SimdTargetNamed(limit ? limit : "").value_or(SimdTarget::kAvx512));
}

std::atomic<SimdTarget> chosen_simd_target{FirstSimdTarget()};

}  // namespace

SimdTarget ChosenSimdTarget() { return chosen_simd_target.load(std::memory_order_relaxed); }

std::string_view SimdTargetName(SimdTarget target) { return kSimdTargetNames[static_cast<int>(target)]; }

void LimitSimdTarget(SimdTarget limit) { chosen_simd_target = std::min(BestSimdTarget(), limit); }

void LimitSimdTarget(std::string_view limit) {
  const std::optional<SimdTarget> target = SimdTargetNamed(limit);
  if (!target) {
    Fail(ErrorKind::kBadArgument, "TFPICPAC_SIMD must be portable, sse4, avx2 or avx512, but is ", limit);
  }
  LimitSimdTarget(*target);
}

}  // namespace tfpicpac
