// Makes a batch from positions, keys and its step. The result depends on nothing else, so any thread may make
// any batch.
#pragma once

#include <atomic>
#include <vector>

#include "ops/engine/output.h"
#include "ops/engine/stand_ins.h"

namespace tfpicpac {

class Loader {
 public:
  explicit Loader(const Spec& spec);

  // An array for each of the spec's outputs. Partners and stand-ins come from `pool`. Errors
  // name the sample's origin.
  std::vector<Array> Load(const Source& source, const Pool& pool, const int64_t* positions,
                          const uint64_t* keys, int64_t count, int64_t step = 0) const;

 private:
  void LoadSample(const Source& source, const Pool& pool, int64_t position, uint64_t key, BatchState& batch,
                  std::vector<Stack>& stacks, int64_t index) const;

  Pipeline pipeline_;
  OnError on_error_;
  bool pads_to_batch_;
  std::vector<Output> outputs_;
  std::vector<DType> types_;
  // One for each output, or masks would push idle images out.
  std::vector<std::shared_ptr<BufferPool>> buffers_;
  mutable std::atomic<bool> cold_{true};  // see ReadAhead
};

}  // namespace tfpicpac
