#include "ops/engine/loader.h"

#include <sys/resource.h>

#include <algorithm>
#include <iterator>

#include "ops/common/error.h"
#include "ops/common/stage_clock.h"
#include "ops/transforms/batch_state.h"

namespace tfpicpac {
namespace {

constexpr uint64_t kStandInOrder = ~uint64_t{0};  // apart from the counters that a sample's draws use
constexpr uint64_t kBatchDraws = ~uint64_t{31};

// Asks storage for a whole batch's records at once, so that they arrive while the first are being decoded.
// Asking costs a system call for each record, which is wasted on those in the page cache. So it is done only
// while batches are seen to touch storage or to wait.
//
// Lives, on one thread, while that makes a batch. `cold` carries what it saw to the next batch.
class ReadAhead {
 public:
  ReadAhead(const Source& source, const int64_t* positions, int64_t count, std::atomic<bool>& cold)
      : cold_(cold) {
    if (!cold.load(std::memory_order_relaxed)) return;
    // Loading reports a position outside the source.
    std::vector<int64_t> valid;
    std::copy_if(positions, positions + count, std::back_inserter(valid),
                 [&](int64_t position) { return position >= 0 && position < source.size(); });
    for (const int64_t position : valid) source.Prefetch(position);
    for (const int64_t position : valid) source.PrefetchLinked(position);
  }
  ~ReadAhead() {
    const bool cold = Delays() != delays_before_;
    if (cold != cold_.load(std::memory_order_relaxed)) cold_ = cold;
  }
  ReadAhead(const ReadAhead&) = delete;

 private:
  // Blocks that this thread has fetched, plus the times it has slept: not every file system counts blocks.
  static int64_t Delays() {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_inblock + usage.ru_nvcsw;
  }

  std::atomic<bool>& cold_;
  int64_t delays_before_ = Delays();
};

}  // namespace

Loader::Loader(const Spec& spec)
    : pipeline_(spec),
      on_error_(spec["on_error"].null() ? OnError::kRaisePlainly
                                        : spec["on_error"].Choice<OnError>({"raise", "skip"})),
      pads_to_batch_(spec["pads_to_batch"].Flag()) {
  spec.Ignore({"class_tables", "class_table_of_file", "depths"});  // only some outputs read these
  for (const Spec& output : spec["outputs"].Items()) {
    outputs_.push_back(MakeOutput(output, spec));
    types_.push_back(ParseDType(output["dtype"]));
    buffers_.push_back(std::make_shared<BufferPool>());
  }
}

void Loader::LoadSample(const Source& source, const Pool& pool, int64_t position, uint64_t key,
                        BatchState& batch, std::vector<Stack>& stacks, int64_t index) const {
  thread_local Arena arena;
  const InStage stage(Stage::kSample);
  Candidates partners{pool, {}};
  LoadOrReplace(source, position, on_error_, partners, Derive(key, kStandInOrder),
                [&](int64_t chosen, bool stand_in) {
                  arena.Reset();
                  Job job(pipeline_, source, chosen, key, stand_in, arena, batch, &partners);
                  if (pads_to_batch_) job.plan(0);
                  if (batch.outgrown()) return;
                  for (size_t i = 0; i < outputs_.size(); ++i) outputs_[i](job, stacks[i], index);
                });
}

std::vector<Array> Loader::Load(const Source& source, const Pool& pool, const int64_t* positions,
                                const uint64_t* keys, int64_t count, int64_t step) const {
  if (count == 0) Fail(ErrorKind::kBadArgument, "the batch is empty; pass at least one image");
  const ReadAhead ahead(source, positions, count, cold_);
  BatchState batch(Derive(keys[0], kBatchDraws), step);
  std::vector<Stack> stacks;
  // With PadToBatch, the first round only draws plans, and so finds the size. The second is the last, unless
  // a record fails to decode and its stand-in is larger still.
  do {
    batch.BeginRound();
    stacks.clear();
    for (size_t i = 0; i < types_.size(); ++i) stacks.emplace_back(types_[i], count, *buffers_[i]);
    for (int64_t i = 0; i < count; ++i) LoadSample(source, pool, positions[i], keys[i], batch, stacks, i);
  } while (batch.outgrown());
  source.Finish();
  std::vector<Array> arrays;
  for (Stack& stack : stacks) arrays.push_back(std::move(stack).Finish());
  return arrays;
}

}  // namespace tfpicpac
