// From finished examples to the generator's four arrays.
#pragma once

#include <array>
#include <map>
#include <mutex>

#include "ops/common/array.h"
#include "ops/loaders/exact/delivery.h"
#include "ops/targets/assigner.h"

namespace tfpicpac::retinanet {

// The cells of the five pyramid levels along a side of this length.
std::array<int, 5> LevelCells(int length);

struct Labelled {
  std::string name;  // for messages
  Pixels image;      // grey or RGB
  std::vector<Box> boxes;
  std::vector<int64_t> class_ids;  // from 1
};

class Batcher {
 public:
  explicit Batcher(const Spec& spec);

  // Images, indicators, classes and offsets. Smaller images are padded at the bottom and the right.
  std::vector<Array> Run(const std::vector<Labelled>& examples) const;

 private:
  std::shared_ptr<const Assigner> AssignerFor(Size size) const;
  void WriteTargets(const Assigner& assigner, const Labelled& example, int32_t* indicators, int32_t* classes,
                    float* offsets) const;

  exact::Delivery delivery_;
  int classes_;
  std::array<PyramidLevel, 5> levels_;
  std::vector<float> offsets_mean_, offsets_std_;  // empty, or four of each
  std::shared_ptr<BufferPool> buffers_ = std::make_shared<BufferPool>();
  mutable std::mutex mutex_;
  mutable std::map<std::pair<int, int>, std::shared_ptr<const Assigner>> assigners_;  // guarded by mutex_
};

}  // namespace tfpicpac::retinanet
