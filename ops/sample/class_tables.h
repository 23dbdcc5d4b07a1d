// Turns the labels stored in each of a dataset's databases into the dataset's own class numbers.
#pragma once

#include <cmath>
#include <vector>

#include "ops/common/error.h"
#include "ops/common/spec.h"

namespace tfpicpac {

class ClassTables {
 public:
  explicit ClassTables(const Spec& all) : table_of_file_(all["class_table_of_file"].Integers()) {
    for (const Spec& table : all["class_tables"].Items()) tables_.push_back(table.Integers(-1));
  }

  // Without tables, labels stay as they are. A table has -1 for a class that the dataset lacks.
  int32_t Map(int file, double label) const {
    if (label != std::floor(label) || !(std::abs(label) <= INT32_MAX)) {
      Fail(ErrorKind::kBadData, "its label ", label,
           " is no class number; pass label_mode=\"float\" to read it");
    }
    if (tables_.empty()) return static_cast<int32_t>(label);
    const std::vector<int32_t>& table = tables_.at(table_of_file_.at(file));
    if (label < 0 || label >= table.size() || table[label] < 0) {
      Fail(ErrorKind::kBadData, "its label ", label, " is not among the classes; check `classes`");
    }
    return table[label];
  }

 private:
  std::vector<std::vector<int32_t>> tables_;  // most databases share one
  std::vector<int> table_of_file_;
};

}  // namespace tfpicpac
