// Choosing the instruction set at run time, and running plain loops in it. Files are compiled for the
// baseline processor, and single functions for the better ones. Loops that name their vector operations use
// Highway: see vectors.simd.h.
#pragma once

#include <string_view>

namespace tfpicpac {

// Every target gives the same bits. kPortable is what all processors of an architecture have, which on Arm
// includes NEON. The others are x86's.
enum class SimdTarget { kPortable, kSse4, kAvx2, kAvx512 };

// The best that this processor has, unless TFPICPAC_SIMD in the environment names a lower one.
SimdTarget ChosenSimdTarget();

// "portable", "sse4", "avx2" or "avx512".
std::string_view SimdTargetName(SimdTarget target);

// Chooses the best target of this processor that is no higher than `limit`. Tests use it to run several
// targets in one process.
void LimitSimdTarget(SimdTarget limit);

// The same by name. Fails on one that names no target.
void LimitSimdTarget(std::string_view limit);

#ifdef __x86_64__
template <typename Body>
[[gnu::target("avx512bw,avx512dq,avx512vl,bmi,bmi2,lzcnt,f16c"), gnu::flatten,
  gnu::noinline]] void RunAsAvx512(Body body) {
  body();
}

template <typename Body>
[[gnu::target("avx2,bmi,bmi2,lzcnt,f16c"), gnu::flatten, gnu::noinline]] void RunAsAvx2(Body body) {
  body();
}

template <typename Body>
[[gnu::target("sse4.2"), gnu::flatten, gnu::noinline]] void RunAsSse4(Body body) {
  body();
}

// TensorFlow does not even start on such a processor, so this copy is compiled quickly and not vectorised.
template <typename Body>
[[gnu::cold, gnu::flatten, gnu::noinline]] void RunWithoutSse4(Body body) {
  body();
}
#endif

// Runs plain loops that the compiler vectorises, compiled once for each instruction set. Capture by value, or
// the compiler must assume that every store changes the loop's bounds.
template <typename Body>
void Vectorized(Body body) {
#ifdef __x86_64__
  const SimdTarget target = ChosenSimdTarget();
  if (target >= SimdTarget::kAvx2) return RunAsAvx2(body);
  if (target == SimdTarget::kSse4) return RunAsSse4(body);
  RunWithoutSse4(body);
#else
  [](Body copy) __attribute__((flatten, noinline)) { copy(); }(body);
#endif
}

// The same with a copy for vectors of 64 bytes, which pays in long loops that do much arithmetic.
template <typename Body>
void WidelyVectorized(Body body) {
#ifdef __x86_64__
  if (ChosenSimdTarget() == SimdTarget::kAvx512) return RunAsAvx512(body);
#endif
  Vectorized(body);
}

}  // namespace tfpicpac
