// Databases in the place of a Python dataset.
#pragma once

#include "ops/engine/source.h"
#include "ops/loaders/retinanet/batch.h"
#include "ops/loaders/retinanet/example.h"
#include "ops/sample/class_tables.h"

namespace tfpicpac::retinanet {

// Errors name the record.
class Records {
 public:
  explicit Records(const Spec& spec);

  // Crowds are left out, and a class's id is its label + 1.
  Example Prepare(const Preparer& preparer, int64_t position, uint64_t key, const UsersAugmenter& users,
                  Arena& arena) const;

  std::vector<Array> Load(const Preparer& preparer, const Batcher& batcher, const int64_t* positions,
                          const uint64_t* keys, int64_t count) const;

 private:
  std::vector<Instance> Instances(const Sample& sample, Size size, Arena& arena) const;

  std::shared_ptr<Storage> storage_;
  std::unique_ptr<Source> source_;
  ClassTables classes_;
};

}  // namespace tfpicpac::retinanet
