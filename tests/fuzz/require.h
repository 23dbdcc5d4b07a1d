// How a harness reports a finding that no sanitizer would.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "ops/common/error.h"

namespace tfpicpac::fuzz {

inline void Require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

// Bad input may be refused, but only in the way that a dataset can skip.
template <typename Work>
void AllowingBadData(Work work) {
  try {
    work();
  } catch (const Error& error) {
    Require(error.kind() == ErrorKind::kBadData, error.what());
  }
}

}  // namespace tfpicpac::fuzz
