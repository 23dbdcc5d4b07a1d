// The op behind tp.augment: the dataset's engine, on a batch that arrives as tensors with its labels.

#include <map>
#include <numeric>

#include "ops/engine/loader.h"
#include "ops/kernels/tensor_images.h"
#include "ops/kernels/tensor_objects.h"

namespace tfpicpac {
namespace {

// Returns each image's key, from a seed [2] for the batch or [batch, 2] for each.
std::vector<uint64_t> KeysFromSeed(const Input& seed, int64_t count) {
  const bool shared = seed.shape() == Shape{2};
  if (!shared && seed.shape() != Shape{count, 2}) {
    Fail(ErrorKind::kBadArgument, "seed must have the shape (2,), or (", count,
         ", 2) for one for each image, but has ", Tuple(seed.shape()));
  }
  std::vector<uint64_t> keys(count);
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t* pair = seed.values<uint64_t>() + (shared ? 0 : 2 * i);
    keys[i] = Derive(Derive(pair[0], pair[1]), shared ? i : 0);
  }
  return keys;
}

class AugmentKernel : public Kernel {
 public:
  explicit AugmentKernel(const Spec& spec) : loader_(spec), one_depth_(spec["one_depth"].Flag()) {
    for (const Spec& name : spec["inputs"].Items()) index_of_.emplace(name.String(), 1 + index_of_.size());
    for (const Spec& name : spec["named_images"].Items()) named_images_.push_back(name.String());
    if (!spec["box_format"].null()) box_format_.emplace(spec["box_format"]);
  }

  void Run(const Call& call) const override {
    const std::optional<Input> images = Find(call, "images"), shapes = Find(call, "shapes of images");
    if (!images) Fail(ErrorKind::kBadArgument, "there are no images");
    if (one_depth_ && images->type() == TF_STRING) RequireOneDepth(images->strings());
    SampleTable table;
    table.count = CountImages(shapes.value_or(*images));
    table.images = Images(call, "images", "images", table.count);
    for (const std::string& name : named_images_) {
      if (auto column = Images(call, Concat("image ", name), name.c_str(), table.count))
        table.named_images[name] = std::move(column);
    }
    if (const std::optional<Input> labels = Find(call, "object_labels")) {
      const ObjectTensors objects{*labels,
                                  Find(call, "boxes"),
                                  box_format_,
                                  Find(call, "oriented_boxes"),
                                  Find(call, "keypoints"),
                                  Find(call, "instance_masks"),
                                  Find(call, "crowd"),
                                  Find(call, "difficult")};
      objects.Check(table.count);
      table.objects = [objects](int64_t row, Size size) { return objects.Read(row, size); };
    }
    const std::vector<uint64_t> keys = KeysFromSeed(call.input(0), table.count);
    std::vector<int64_t> positions(table.count);
    std::iota(positions.begin(), positions.end(), 0);
    const Pool partners{nullptr, table.count};
    call.SetOutputs(
        loader_.Load(*BatchSource(std::move(table)), partners, positions.data(), keys.data(), keys.size()));
  }

 private:
  std::optional<Input> Find(const Call& call, const std::string& name) const {
    const auto found = index_of_.find(name);
    if (found == index_of_.end() || found->second >= call.input_count()) return std::nullopt;
    return call.input(found->second);
  }

  SampleTable::Images Images(const Call& call, const std::string& input, const char* name,
                             int64_t count) const {
    const std::optional<Input> values = Find(call, input), shapes = Find(call, "shapes of " + input);
    if (!values) return {};
    return shapes ? PackedImages(name, *values, *shapes, count) : TensorImages(name, *values, count);
  }

  Loader loader_;
  bool one_depth_;
  std::map<std::string, int> index_of_;  // each named input's place among the op's
  std::vector<std::string> named_images_;
  std::optional<BoxFormat> box_format_;
};

const Op<AugmentKernel> kAugment({"TfpicpacAugment",
                                  {"seed: int64", "inputs: input_types"},
                                  {"outputs: types"},
                                  {"input_types: list(type)", "types: list(type)"}});

}  // namespace
}  // namespace tfpicpac
