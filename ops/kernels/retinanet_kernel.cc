// The op behind tfpicpac.loaders.retinanet.dataset, for databases.

#include "ops/kernels/kernel.h"
#include "ops/loaders/retinanet/records.h"

namespace tfpicpac {
namespace {

class RetinaNetKernel : public Kernel {
 public:
  explicit RetinaNetKernel(const Spec& spec)
      : records_(spec["records"]), preparer_(spec["preparer"]), batcher_(spec["batcher"]) {}

  void Run(const Call& call) const override {
    const Input positions = call.input(0), keys = call.input(1);
    if (keys.count() != positions.count()) Fail(ErrorKind::kBadArgument, "each position needs a key");
    call.SetOutputs(records_.Load(preparer_, batcher_, positions.values<int64_t>(), keys.values<uint64_t>(),
                                  positions.count()));
  }

 private:
  retinanet::Records records_;
  retinanet::Preparer preparer_;
  retinanet::Batcher batcher_;
};

const Op<RetinaNetKernel> kRetinaNet({"TfpicpacRetinanetBatch",
                                      {"positions: int64", "keys: int64"},
                                      {"images: float", "indicators: int32", "classes: int32",
                                       "offsets: float"},
                                      {}});

}  // namespace
}  // namespace tfpicpac
