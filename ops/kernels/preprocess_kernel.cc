// The op behind tp.Preprocess: the dataset's engine, on images that arrive as a tensor.

#include <numeric>

#include "ops/engine/loader.h"
#include "ops/kernels/kernel.h"

namespace tfpicpac {
namespace {

std::unique_ptr<Source> AsSource(const Input& images) {
  if (images.type() == TF_STRING) return EncodedSource(images.strings());
  const Shape shape = images.shape();
  const auto usable = [](int64_t side) { return side > 0 && side < kMaxSide; };
  if (shape.size() != 4 || !std::all_of(shape.begin() + 1, shape.end(), usable)) {
    Fail(ErrorKind::kBadArgument, "images must have the shape [batch, height, width, channels], not ",
         Describe(shape));
  }
  Pixels first;
  first.data = const_cast<uint8_t*>(images.values<uint8_t>());
  first.height = shape[1], first.width = shape[2], first.channels = shape[3];
  first.depth = images.type() == TF_UINT8    ? Depth::kU8
                : images.type() == TF_UINT16 ? Depth::kU16
                                             : Depth::kF32;
  first.stride = shape[2] * shape[3] * ByteSize(first.depth);
  return ArraySource(first, shape[0]);
}

// Refuses a batch of 8-bit files and deeper ones.
void RequireOneDepth(const Strings& files) {
  int64_t eight_bit = -1, deep = -1;
  for (int64_t i = 0; i < files.count; ++i) {
    try {
      int64_t& last = Probe(files.at(i), kDefaultMaxPixels).depth == Depth::kU8 ? eight_bit : deep;
      last = i;
    } catch (const Error&) {
      continue;  // the loader reports it
    }
  }
  if (eight_bit >= 0 && deep >= 0) {
    Fail(ErrorKind::kBadArgument, "image ", eight_bit, " of the batch has 8 bits but image ", deep,
         " has more, so white ", "would have two values; pass value_range=(0, 255) to put all on one scale");
  }
}

class PreprocessKernel : public Kernel {
 public:
  explicit PreprocessKernel(const Spec& spec) : loader_(spec), one_depth_(spec["one_depth"].Flag()) {}

  void Run(const Call& call) const override {
    const Input images = call.input(0);
    if (one_depth_ && images.type() == TF_STRING) RequireOneDepth(images.strings());
    const auto source = AsSource(images);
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
