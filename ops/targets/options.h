// Readers of the options that tfpicpac.targets and the older loaders share.
#pragma once

#include <array>
#include <vector>

#include "ops/common/spec.h"

namespace tfpicpac {

inline std::vector<double> ParseNumbers(const Spec& list) {
  std::vector<double> numbers;
  for (const Spec& item : list.Items()) numbers.push_back(item.Number());
  return numbers;
}

// From a list of [width, height].
inline std::vector<std::array<float, 2>> ParsePriors(const Spec& list) {
  std::vector<std::array<float, 2>> priors;
  for (const Spec& prior : list.Items())
    priors.push_back({float(prior[0].Number()), float(prior[1].Number())});
  return priors;
}

}  // namespace tfpicpac
