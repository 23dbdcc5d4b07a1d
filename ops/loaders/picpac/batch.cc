#include "ops/loaders/picpac/batch.h"

#include <algorithm>

#include "ops/common/error.h"
#include "ops/common/random.h"
#include "ops/engine/stand_ins.h"
#include "ops/labels/fields.h"
#include "ops/loaders/picpac/decode.h"

namespace tfpicpac::picpac {
namespace {

std::vector<int> FieldNumbers(const Spec& list) { return list.Integers(0, kMaxFields - 1); }

Bytes FieldOrNothing(const Record& record, int field) {
  return field < record.field_count ? record.fields[field] : Bytes();
}

// The text of a field that holds JSON or nothing.
std::optional<Bytes> AsJson(const Record& record, int field) {
  const Bytes bytes = FieldOrNothing(record, field);
  if (bytes.empty()) return bytes;
  if (record.field_types[field] == kLabelImageField) return std::nullopt;
  Bytes text = bytes.substr(bytes.substr(0, 3) == "\xEF\xBB\xBF" ? 3 : 0);  // a byte order mark
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n\r"), text.size()));
  // A raw array's type number may look like white space or a brace, but zero bytes follow it.
  const bool json = text.empty() || (text[0] == '{' && text.substr(0, 4).find('\0') == Bytes::npos);
  if (json || record.field_types[field] == kJsonField) return text;
  return std::nullopt;
}

}  // namespace

// Gathers finished samples. The first settles the facets' kinds, types and shapes.
class BatchMaker::Builder {
 public:
  Builder(const BatchMaker& maker, int64_t count) : maker_(maker), count_(count) {
    batch_.ids = Array::Allocate(DType::kInt32, {count}, *maker.buffers_);
    batch_.labels = Array::Allocate(DType::kFloat32, {count}, *maker.buffers_);
    batch_.raw.assign(maker.raw_.size(), Array{DType::kString, {count}, {}, {}});
  }

  void Add(const Record& record, std::vector<Facet>& facets) {
    std::vector<FacetKind> kinds;
    for (const Facet& facet : facets) kinds.push_back(facet.kind);
    if (added_ == 0) {
      batch_.kinds = kinds;
      batch_.facets.resize(kinds.size());
      features_.resize(kinds.size());
    }
    if (kinds != batch_.kinds) {
      Fail(ErrorKind::kBadArgument, "its facets differ in number or kind from others in its batch; ",
           "transforms that add or drop facets must run for every sample");
    }
    for (size_t k = 0; k < facets.size(); ++k) {
      if (facets[k].pixels) AddPixels(k, facets[k]);
      if (kinds[k] == FacetKind::kFeature) AddRows(k, facets[k]);
    }
    for (size_t k = 0; k < batch_.raw.size(); ++k) {
      batch_.raw[k].strings.emplace_back(FieldOrNothing(record, maker_.raw_[k]));
    }
    batch_.ids.values<uint32_t>()[added_] = record.id;
    batch_.labels.values<float>()[added_++] = record.label;
  }

  Batch Finish() && {
    for (size_t k = 0; k < features_.size(); ++k) {
      if (batch_.kinds[k] != FacetKind::kFeature) continue;
      const auto& [values, columns] = features_[k];
      const int64_t width = columns + 1;
      batch_.facets[k] =
          Array::Allocate(DType::kFloat32, {int64_t(values.size()) / width, width}, *maker_.buffers_);
      std::copy(values.begin(), values.end(), batch_.facets[k]->values<float>());
    }
    return std::move(batch_);
  }

 private:
  struct Rows {
    std::vector<float> values;
    int columns = 0;
  };

  void AddPixels(size_t k, Facet& facet) {
    Image& image = *facet.pixels;
    const auto [width, height] = image.size();
    const int channels = image.channels();
    const tfpicpac::Shape shape = maker_.channels_first_ ? tfpicpac::Shape{count_, channels, height, width}
                                                         : tfpicpac::Shape{count_, height, width, channels};
    std::optional<Array>& array = batch_.facets[k];
    if (!array) array = Array::Allocate(TypeOf(image.depth()), shape, *maker_.buffers_);
    if (array->shape != shape) {
      Fail(ErrorKind::kBadArgument, "facet ", k, " comes out as ", Describe({shape.begin() + 1, shape.end()}),
           ", but others in its batch as ", Describe({array->shape.begin() + 1, array->shape.end()}),
           "; fix the size with resize or clip, set `channels`, or set `batch` to 1");
    }
    if (array->type != TypeOf(image.depth())) {
      Fail(ErrorKind::kBadArgument, "facet ", k, " holds ", Name(image.depth()),
           ", unlike others in its batch; store all label images in one type");
    }
    const bool swap = maker_.rgb_ && facet.kind == FacetKind::kImage && (channels == 3 || channels == 4);
    image.Write(array->values<uint8_t>() + added_ * (array->bytes() / count_), maker_.channels_first_, swap);
  }

  void AddRows(size_t k, const Facet& facet) {
    auto& [values, columns] = features_[k];
    if (columns && facet.columns && columns != facet.columns) {
      Fail(ErrorKind::kBadArgument, "feature ", k, " has ", facet.columns,
           " columns, but others in its batch have ", columns);
    }
    columns = std::max(columns, facet.columns);
    for (auto row = facet.values.begin(); row != facet.values.end(); row += columns) {
      values.push_back(added_);
      values.insert(values.end(), row, row + columns);
    }
  }

  const BatchMaker& maker_;
  int64_t count_, added_ = 0;
  Batch batch_;
  std::vector<Rows> features_;  // by facet
};

BatchMaker::BatchMaker(const Spec& spec)
    : images_(FieldNumbers(spec["images"])),
      annotations_(FieldNumbers(spec["annotate"])),
      raw_(FieldNumbers(spec["raw"])),
      channels_(spec["channels"].Integer(INT32_MIN)),
      depth_(ParseDepth(spec["dtype"])),
      channels_first_(spec["order"].Choice<bool>({"NHWC", "NCHW"})),
      rgb_(spec["colorspace"].Choice<bool>({"BGR", "RGB"})),
      steps_(spec["transforms"]) {
  spec.Ignore({"dump", "perturb"});  // Python reads these
}

std::vector<Facet> BatchMaker::Open(const Sample& sample, Arena& arena) const {
  std::vector<Facet> facets;
  for (const int field : images_) {
    facets.push_back(Facet::Of(FacetKind::kImage, DecodeImage(sample, field, channels_, depth_, arena)));
  }
  for (const int field : annotations_) {
    const std::optional<Bytes> json = AsJson(sample.record, field);
    if (!json) {
      facets.push_back(Facet::Of(FacetKind::kLabel, DecodeLabelImage(sample, field, arena)));
    } else if (images_.empty()) {
      Fail(ErrorKind::kBadArgument, "the shapes in field ", field,
           " need an image for their size; set `images`");
    } else {
      facets.push_back({FacetKind::kLabel, {}, Annotation(*json, facets[0].size()), {}, 0});
    }
  }
  return facets;
}

void BatchMaker::Add(const Source& source, int64_t position, uint64_t key, Builder& builder) const {
  thread_local Arena arena;
  arena.Reset();
  const Sample sample = source.ReadWhole(position, arena);
  Work work{Open(sample, arena), Derive(key, position), arena};
  steps_.Apply(work, Generator(key));
  // Whatever is wrong with the record must show before the batch holds any of it.
  for (size_t k = 0; k < work.facets.size(); ++k) {
    Facet& facet = work.facets[k];
    if (facet.annotation && !(facet.pixels && facet.annotation->shapes.empty())) {
      Fail(ErrorKind::kBadArgument, "facet ", k,
           " still holds shapes; end the transforms with rasterize or drop");
    }
    if (facet.pixels) facet.pixels->Resolve();
  }
  builder.Add(sample.record, work.facets);
}

Batch BatchMaker::Make(const Source& source, const Picks& picks, const std::vector<int64_t>& stand_ins,
                       const std::atomic<bool>& abandoned) const {
  Builder builder(*this, picks.positions.size());
  Candidates candidates{{stand_ins.data(), int64_t(stand_ins.size())}, {}};
  const OnError on_error = stand_ins.empty() ? OnError::kRaisePlainly : OnError::kSkip;
  for (size_t i = 0; i < picks.positions.size(); ++i) {
    if (abandoned) Fail(ErrorKind::kIo, "the batch was abandoned");
    const uint64_t key = picks.keys.at(i);
    LoadOrReplace(source, picks.positions[i], on_error, candidates, Derive(key, picks.positions[i]),
                  [&](int64_t position, bool) { Add(source, position, key, builder); });
  }
  return std::move(builder).Finish();
}

}  // namespace tfpicpac::picpac
