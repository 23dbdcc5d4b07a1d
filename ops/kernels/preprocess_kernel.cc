// The op behind tp.Preprocess: the dataset's engine, on images that arrive as a tensor.

#include <numeric>

#include "ops/engine/loader.h"
#include "ops/kernels/tensor_images.h"

namespace tfpicpac {
namespace {

class PreprocessKernel : public Kernel {
 public:
  explicit PreprocessKernel(const Spec& spec) : loader_(spec), one_depth_(spec["one_depth"].Flag()) {}

  void Run(const Call& call) const override {
    const Input images = call.input(0);
    if (one_depth_ && images.type() == TF_STRING) RequireOneDepth(images.strings());
    SampleTable table;
    table.count = CountImages(images);
    table.images = TensorImages("images", images, table.count);
    const auto source = BatchSource(std::move(table));
    std::vector<int64_t> positions(source->size());
    std::iota(positions.begin(), positions.end(), 0);
    const std::vector<uint64_t> keys(positions.size());
    call.SetOutputs(loader_.Load(*source, {}, positions.data(), keys.data(), positions.size()));
  }

 private:
  Loader loader_;
  bool one_depth_;
};

const Op<PreprocessKernel> kPreprocess({"TfpicpacPreprocess",
                                        {"images: T"},
                                        {"outputs: types"},
                                        {"T: {string, uint8, uint16, float}", "types: list(type)"}});

}  // namespace
}  // namespace tfpicpac
