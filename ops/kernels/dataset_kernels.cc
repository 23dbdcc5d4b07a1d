// The ops behind tp.dataset.

#include "ops/engine/loader.h"
#include "ops/engine/prefetcher.h"
#include "ops/kernels/kernel.h"
#include "ops/order/starts.h"

namespace tfpicpac {
namespace {

// An empty tensor stands for every position below `size`.
Pool AsPool(const Input& positions, int64_t size) {
  return positions.count() ? Pool{positions.values<int64_t>(), positions.count()} : Pool{nullptr, size};
}

class SampleKernel : public Kernel {
 public:
  explicit SampleKernel(const Spec& spec) : sampler_(spec), prefetcher_(spec) {}

  void Run(const Call& call) const override {
    const Pool pool = AsPool(call.input(3), sampler_.size());
    const int64_t seed = call.input(0).scalar<int64_t>("seed");
    const int64_t pass_key = call.input(1).scalar<int64_t>("pass_key");
    const int64_t step = call.input(2).scalar<int64_t>("step");
    const std::vector<Pick> picks = sampler_.Step(pool, seed, pass_key, step);
    prefetcher_.LookAhead(sampler_, pool, seed, pass_key, step);
    const std::vector<int64_t> candidates = sampler_.Candidates(pool, seed, pass_key, step);
    const Shape shape{static_cast<int64_t>(picks.size())};
    std::vector<Array> arrays{NewArray(DType::kInt64, shape), NewArray(DType::kInt64, shape),
                              NewArray(DType::kInt64, {static_cast<int64_t>(candidates.size())})};
    for (size_t i = 0; i < picks.size(); ++i) {
      arrays[0].values<int64_t>()[i] = picks[i].position;
      arrays[1].values<uint64_t>()[i] = picks[i].key;
    }
    std::copy(candidates.begin(), candidates.end(), arrays[2].values<int64_t>());
    call.SetOutputs(std::move(arrays));
  }

 private:
  Sampler sampler_;
  Prefetcher prefetcher_;
};

const Op<SampleKernel> kSample({"TfpicpacSample",
                                {"seed: int64", "pass_key: int64", "step: int64", "pool: int64"},
                                {"positions: int64", "keys: int64", "candidates: int64"},
                                {}});

class FirstStepKernel : public Kernel {
 public:
  explicit FirstStepKernel(const Spec&) {}

  void Run(const Call& call) const override {
    Array step = NewArray(DType::kInt64, {});
    *step.values<int64_t>() = FirstStep(call.input(0).scalar<int64_t>("token"));
    call.SetOutput(0, std::move(step));
  }
};

const Op<FirstStepKernel> kFirstStep({"TfpicpacFirstStep", {"token: int64"}, {"step: int64"}, {}});

class BatchKernel : public Kernel {
 public:
  explicit BatchKernel(const Spec& spec) : loader_(spec), storage_(Storage::Open(spec["source"])) {}

  void Run(const Call& call) const override {
    const Input positions = call.input(0), keys = call.input(1), pool = call.input(2);
    if (keys.count() != positions.count()) {
      Fail(ErrorKind::kBadArgument, "there are ", positions.count(), " positions but ", keys.count(),
           " keys");
    }
    const auto source = storage_->MakeSource(call.input(3).strings(), /*for_one_batch=*/true);
    const int64_t step = call.input_count() > 5 ? call.input(5).scalar<int64_t>("step") : 0;
    call.SetOutputs(loader_.Load(*source, AsPool(pool, source->size()), positions.values<int64_t>(),
                                 keys.values<uint64_t>(), positions.count(), step));
  }

 private:
  Loader loader_;
  std::shared_ptr<Storage> storage_;
};

// `step` is a list of one or none, so that graphs which were saved without it still load.
const Op<BatchKernel> kBatch({"TfpicpacBatch",
                              {"positions: int64", "keys: int64", "pool: int64", "paths: string",
                               "hold: int64", "step: steps * int64"},
                              {"outputs: types"},
                              {"types: list(type)", "steps: int >= 0 = 0"}});

// TensorFlow makes kernels anew for each iterator, so they cannot carry indexes and caches from one epoch to
// the next. This op's result, a zero, keeps them alive for as long as the dataset that captures it. The
// source's spec is an input, since eager kernels are kept for ever under their attributes.
class HoldKernel : public Kernel {
 public:
  explicit HoldKernel(const Spec&) {}

  void Run(const Call& call) const override {
    struct Holder {
      alignas(64) int64_t zero;
      std::shared_ptr<Storage> storage;
    };
    const Strings source = call.input(0).strings();
    if (source.count != 1) Fail(ErrorKind::kBadArgument, "source must be one string, not ", source.count);
    const auto holder = std::make_shared<Holder>(Holder{0, Spec::Build(source.at(0), Storage::Open)});
    call.SetOutput(0, {DType::kInt64, {}, {holder, &holder->zero}, {}});
  }
};

const Op<HoldKernel> kHold({"TfpicpacHold", {"source: string"}, {"hold: int64"}, {}});

}  // namespace
}  // namespace tfpicpac
