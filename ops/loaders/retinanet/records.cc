#include "ops/loaders/retinanet/records.h"

#include "ops/labels/fields.h"

namespace tfpicpac::retinanet {
namespace {

// Of all the objects of one record, counted by their bounds.
constexpr int64_t kMostMaskPixels = int64_t{1} << 30;

}  // namespace

Records::Records(const Spec& spec)
    : storage_(Storage::Open(spec["source"])), source_(storage_->MakeSource({})), classes_(spec) {}

std::vector<Instance> Records::Instances(const Sample& sample, Size size, Arena& arena) const {
  const std::optional<Bytes> annotation = FindLabelFields(sample.record).annotation;
  if (!annotation) Fail(ErrorKind::kBadData, "it has no annotation; import it with its labels");
  std::vector<Instance> instances;
  int64_t pixels = 0;
  for (const Object& object : ParseAnnotation(*annotation, size)) {
    if (object.crowd || object.label < 0) continue;
    const Patch mask = DrawObject(object, size, arena);
    instances.push_back({mask, int64_t{classes_.Map(sample.file, object.label)} + 1});
    pixels += mask.pixels.stride * std::max(mask.pixels.height, 1);
    if (pixels > kMostMaskPixels) {
      Fail(ErrorKind::kBadData, "its masks have over ", kMostMaskPixels,
           " pixels; import it with short_side");
    }
  }
  return instances;
}

Example Records::Prepare(const Preparer& preparer, int64_t position, uint64_t key,
                         const UsersAugmenter& users, Arena& arena) const {
  if (position < 0 || position >= source_->size()) {
    Fail(ErrorKind::kBadArgument, "there is no record ", position, " among ", source_->size());
  }
  try {
    Sample sample = source_->ReadWhole(position, arena);
    sample.info = Probe(sample.image(), kDefaultMaxPixels);
    const Size stored{sample.info.width, sample.info.height};
    const Warp upright = Upright(stored, sample.info.orientation);
    const Subject subject{exact::ReadEightBit(sample, arena), stored, upright,
                          Instances(sample, upright.size, arena)};
    return preparer.Run(subject, key, users, arena);
  } catch (const Error& error) {
    Fail(error.kind(), source_->Locate(position).Describe(), ": ", error.what());
  }
}

std::vector<Array> Records::Load(const Preparer& preparer, const Batcher& batcher, const int64_t* positions,
                                 const uint64_t* keys, int64_t count) const {
  thread_local Arena scratch, finished;
  finished.Reset();
  std::vector<Labelled> examples;
  for (int64_t i = 0; i < count; ++i) {
    scratch.Reset();
    const Example example = Prepare(preparer, positions[i], keys[i], {}, scratch);
    Labelled labelled{source_->Locate(positions[i]).Describe(),
                      exact::CopyAsColour(example.image, finished).pixels,
                      {},
                      {}};
    for (const auto& [mask, class_id] : example.instances) {
      const Rect rect = mask.rect();
      labelled.boxes.push_back({double(rect.x0), double(rect.y0), double(rect.x1), double(rect.y1)});
      labelled.class_ids.push_back(class_id);
    }
    examples.push_back(std::move(labelled));
  }
  return batcher.Run(examples);
}

}  // namespace tfpicpac::retinanet
