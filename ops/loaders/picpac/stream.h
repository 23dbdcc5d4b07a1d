// PicPac's ImageStream: its databases, its order, and threads that make batches ahead of their use.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <memory>
#include <optional>

#include "ops/loaders/picpac/batch.h"

namespace tfpicpac::picpac {

// All that follows from a config. It never changes, and any number of threads may use it.
class Feed {
 public:
  explicit Feed(const Spec& spec);

  const Order& start() const { return start_; }
  Batch Make(const Picks& picks, const std::atomic<bool>& abandoned = false) const {
    return maker_.Make(*source_, picks, stand_ins_, abandoned);
  }

 private:
  std::shared_ptr<Storage> storage_;
  std::unique_ptr<Source> source_;
  BatchMaker maker_;
  Order start_;
  std::vector<int64_t> stand_ins_;
};

// For one thread at a time. What it delivers does not depend on how far ahead its workers have run.
class Stream {
 public:
  explicit Stream(const Spec& spec);
  ~Stream();

  const Feed& feed() const { return feed_; }

  // Whether Next would return at once. Starts the workers if need be.
  bool Wait(std::chrono::milliseconds patience);

  // Nothing at the end. A batch that fails throws its error here, and the stream goes on after it.
  std::optional<Batch> Next();

  void Rewind();

  // Ends the workers, which first finish the samples that they are on.
  void Stop();

 private:
  class Workers;

  Workers& Running();

  Feed feed_;
  Order order_;  // after the batches that were delivered
  int threads_, ahead_;
  std::unique_ptr<Workers> workers_;
  pid_t owner_ = 0;  // of the workers
};

}  // namespace tfpicpac::picpac
