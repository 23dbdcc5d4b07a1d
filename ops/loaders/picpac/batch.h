// Makes one of PicPac's batches from picks. The result depends on nothing else, so any thread may make any
// batch.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "ops/common/array.h"
#include "ops/loaders/picpac/order.h"
#include "ops/loaders/picpac/step.h"

namespace tfpicpac::picpac {

struct Batch {
  Array ids, labels;
  std::vector<Array> raw;
  std::vector<FacetKind> kinds;
  std::vector<std::optional<Array>> facets;  // nothing for one that was dropped
};

class BatchMaker {
 public:
  explicit BatchMaker(const Spec& spec);

  int draws() const { return steps_.draws(); }

  // Unless `stand_ins` is empty, one of them takes a bad record's place. Errors name the record.
  // Throws soon after `abandoned` is set.
  Batch Make(const Source& source, const Picks& picks, const std::vector<int64_t>& stand_ins,
             const std::atomic<bool>& abandoned = false) const;

 private:
  class Builder;

  void Add(const Source& source, int64_t position, uint64_t key, Builder& builder) const;
  std::vector<Facet> Open(const Sample& sample, Arena& arena) const;

  std::vector<int> images_, annotations_, raw_;
  int channels_;
  Depth depth_;
  bool channels_first_, rgb_;
  Sequence steps_;
  std::shared_ptr<BufferPool> buffers_ = std::make_shared<BufferPool>();
};

}  // namespace tfpicpac::picpac
