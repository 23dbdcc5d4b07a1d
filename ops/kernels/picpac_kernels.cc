// The ops behind tfpicpac.loaders.picpac's ImageStream.dataset.

#include <list>
#include <mutex>

#include "ops/common/random.h"
#include "ops/kernels/kernel.h"
#include "ops/loaders/picpac/stream.h"

namespace tfpicpac::picpac {
namespace {

// A step's picks are a function of the pass and the step, found by running the order from its start. Cursors
// only save running it again.
class OrderKernel : public Kernel {
 public:
  explicit OrderKernel(const Spec& spec) : start_(Feed(spec).start()), seed_(spec["seed"].Integer()) {}

  void Run(const Call& call) const override {
    const int64_t pass = call.input(0).scalar<int64_t>("pass_key"),
                  step = call.input(1).scalar<int64_t>("step");
    const std::lock_guard lock(mutex_);
    Cursor& cursor = CursorBefore(pass, step);
    Picks picks;
    for (; cursor.step <= step; ++cursor.step) picks = cursor.order.NextBatch();
    const tfpicpac::Shape shape{static_cast<int64_t>(picks.positions.size())};
    call.SetOutputs({CopiedArray(DType::kInt64, shape, picks.positions.data()),
                     CopiedArray(DType::kInt64, shape, picks.keys.data())});
  }

 private:
  static constexpr size_t kMostCursors = 8;  // iterators may share a kernel

  struct Cursor {
    int64_t pass, step;
    Order order;
  };

  Cursor& CursorBefore(int64_t pass, int64_t step) const {
    auto best = cursors_.end();
    for (auto cursor = cursors_.begin(); cursor != cursors_.end(); ++cursor) {
      if (cursor->pass != pass || cursor->step > step) continue;
      if (best == cursors_.end() || cursor->step > best->step) best = cursor;
    }
    if (best != cursors_.end()) {
      cursors_.splice(cursors_.begin(), cursors_, best);
      return cursors_.front();
    }
    if (cursors_.size() == kMostCursors) cursors_.pop_back();
    cursors_.push_front({pass, 0, start_});
    if (pass != 0) cursors_.front().order.Reseed(Derive(seed_, pass));
    return cursors_.front();
  }

  Order start_;
  uint64_t seed_;
  mutable std::mutex mutex_;
  mutable std::list<Cursor> cursors_;  // guarded by mutex_; the last used comes first
};

const Op<OrderKernel> kOrder({"TfpicpacPicpacOrder",
                              {"pass_key: int64", "step: int64", "hold: int64"},
                              {"positions: int64", "keys: int64"},
                              {}});

// Gives ids, labels, each raw field, and each facet that was not dropped.
class BatchKernel : public Kernel {
 public:
  explicit BatchKernel(const Spec& spec) : feed_(spec) {
    for (const Spec& type : spec["facet_types"].Items()) types_.push_back(ParseDType(type));
  }

  void Run(const Call& call) const override {
    const Input positions = call.input(0), keys = call.input(1);
    if (keys.count() != positions.count() || keys.count() == 0) {
      Fail(ErrorKind::kBadArgument, "there are ", positions.count(), " positions and ", keys.count(),
           " keys");
    }
    Batch batch = feed_.Make({{positions.values<int64_t>(), positions.values<int64_t>() + keys.count()},
                              {keys.values<uint64_t>(), keys.values<uint64_t>() + keys.count()}});
    std::vector<Array> arrays{batch.ids, batch.labels};
    for (Array& field : batch.raw) arrays.push_back(std::move(field));
    std::vector<DType> types;
    for (const auto& facet : batch.facets) {
      if (facet) types.push_back(arrays.emplace_back(*facet).type);
    }
    if (types != types_) {
      Fail(ErrorKind::kBadArgument, "the batch that starts with id ", *batch.ids.values<int32_t>(),
           " has other facets or types than the first sample, and a dataset needs them fixed; ",
           "store all label images in one type, or iterate over the stream itself");
    }
    call.SetOutputs(std::move(arrays));
  }

 private:
  Feed feed_;
  std::vector<DType> types_;
};

const Op<BatchKernel> kBatch({"TfpicpacPicpacBatch",
                              {"positions: int64", "keys: int64", "hold: int64"},
                              {"outputs: types"},
                              {"types: list(type)"}});

}  // namespace
}  // namespace tfpicpac::picpac
