#include "ops/common/simd.h"

#include <atomic>
#include <cstdlib>
#include <string_view>

namespace tfpicpac {
namespace {

bool HasAvx2() {
#ifdef TFPICPAC_X86
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#else
  return false;
#endif
}

bool PortableRequested() {
  const char* choice = std::getenv("TFPICPAC_SIMD");
  return choice && std::string_view(choice) == "portable";
}

std::atomic<bool> use_avx2{HasAvx2() && !PortableRequested()};

}  // namespace

bool UseAvx2() { return use_avx2.load(std::memory_order_relaxed); }

void AllowAvx2(bool allow) { use_avx2 = allow && HasAvx2(); }

}  // namespace tfpicpac
