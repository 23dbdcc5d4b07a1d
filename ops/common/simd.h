// Choosing SIMD at run time. Files are compiled for the baseline processor, and single functions for AVX2.
// Code that names instructions includes intrinsics.h, which is slow to compile.
#pragma once

#if defined(__x86_64__)
#define TFPICPAC_X86 1
#define TFPICPAC_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,f16c")))
#endif

namespace tfpicpac {

// Whether TFPICPAC_AVX2 functions may run. TFPICPAC_SIMD=portable in the environment turns them off.
bool UseAvx2();

// For tests, which run both paths in one process. Has no effect on a processor without AVX2.
void AllowAvx2(bool allow);

#ifdef TFPICPAC_X86
template <typename Body>
TFPICPAC_AVX2 __attribute__((flatten, noinline)) void RunAsAvx2(Body body) {
  body();
}
#endif

// Runs plain loops that the compiler vectorises, compiled once for each instruction set. Capture by value, or
// the compiler must assume that every store changes the loop's bounds.
template <typename Body>
void Vectorized(Body body) {
#ifdef TFPICPAC_X86
  if (UseAvx2()) return RunAsAvx2(body);
#endif
  body();
}

}  // namespace tfpicpac
