#include "ops/sample/sample.h"

#include <algorithm>
#include <cmath>

#include "ops/common/json_reader.h"
#include "ops/common/stage_clock.h"
#include "ops/resample/planes.h"
#include "ops/sample/decode_cache.h"

namespace tfpicpac {
namespace {

// Keeps `spare` samples on each side of the region.
void Trim(Layer& layer, Rect region, int spare) {
  const Rect kept{std::max(region.x0 / layer.step_x - spare - layer.left, 0),
                  std::max(region.y0 / layer.step_y - spare - layer.top, 0),
                  std::min((region.x1 - 1) / layer.step_x + 1 + spare - layer.left, layer.pixels.width),
                  std::min((region.y1 - 1) / layer.step_y + 1 + spare - layer.top, layer.pixels.height)};
  layer.pixels = Crop(layer.pixels, kept);
  layer.left += kept.x0;
  layer.top += kept.y0;
}

bool Covers(const Layer& layer, Rect region) {
  return layer.left <= region.x0 && region.x1 <= layer.left + layer.pixels.width && layer.top <= region.y0 &&
         region.y1 <= layer.top + layer.pixels.height;
}

Pixels AsInt32(const Pixels& mask, Arena& arena) {
  const Pixels wide = Pixels::Allocate(arena, mask.width, mask.height, 1, Depth::kI32);
  VisitDepth(mask.depth, [&](auto zero) {
    for (int y = 0; y < mask.height; ++y) {
      for (int x = 0; x < mask.width; ++x) {
        const double value = mask.Row<decltype(zero)>(y)[x];
        if (!(std::abs(value) <= INT32_MAX) || (wide.Row<int32_t>(y)[x] = value) != value) {
          Fail(ErrorKind::kBadData, "it holds ", value, ", which is no class number");
        }
      }
    }
  });
  return wide;
}

}  // namespace

Sample ReadRow(const SampleTable& table, int64_t row, int64_t position, Arena& arena) {
  Sample sample = WithImage(position, table.images(row, arena));
  sample.table = &table;
  sample.row = row;
  sample.record.id = row;
  if (table.labels) sample.record.label = table.labels(row);
  return sample;
}

Bytes Sample::filename() const {
  if (table) return table->filenames ? table->filenames(row) : Bytes();
  return record.Find(Extra::kFilename).value_or(Bytes());
}

Bytes Sample::Column(int index) const { return table ? table->columns.at(index)(row) : record.Column(index); }

std::vector<std::string> Sample::Texts(int column) const {
  std::vector<std::string> texts;
  JsonReader json(Column(column));
  json.Array([&] { texts.emplace_back(json.String()); });
  json.Finish();
  return texts;
}

bool Sample::has_objects() const {
  return table ? bool(table->objects) : FindLabelFields(record).annotation.has_value();
}

bool Sample::has_mask() const {
  return table ? table->named_images.count(kMaskName) : FindLabelFields(record).mask.has_value();
}

std::optional<StoredImage> Sample::FindImage(Bytes name) const {
  if (table) {
    const auto column = table->named_images.find(name);
    if (column == table->named_images.end()) return std::nullopt;
    return column->second(row, *arena);
  }
  const LabelFields fields = FindLabelFields(record);
  std::optional<Bytes> image = name == kMaskName     ? fields.mask
                               : name == kTargetName ? fields.target
                                                     : std::nullopt;
  for (const auto& [stored_name, bytes] : record.NamedImages()) {
    if (stored_name == name) image = bytes;
  }
  if (!image) return std::nullopt;
  return StoredImage{*image, std::nullopt, stamp};
}

Decoded Sample::Decode(const DecodeRequest& request, Arena& arena) const {
  const InStage stage(Stage::kDecode);
  Decoded decoded = array          ? DecodeRegion(*array, info, request.region, arena)
                    : decode_cache ? decode_cache->Decode(*this, request, arena)
                                   : DecodeRegion(image(), info, request, arena);
  for (Layer& layer : decoded.layers) {
    Trim(layer, request.region, info.format == Format::kTiff && layer.step_x == 1 ? 0 : 1);
  }
  return decoded;
}

Size Sample::upright_size() const { return Upright({info.width, info.height}, exif_orientation).size; }

Warp Sample::FromUpright() const {
  const Warp turn = Upright({info.width, info.height}, exif_orientation);
  if (info.orientation == exif_orientation) return {{}, turn.size, turn.sampling};
  return {turn.matrix.Inverse(), {info.width, info.height}, turn.sampling};
}

const std::vector<Object>& Sample::objects() const {
  return objects_ ? *objects_ : objects_.emplace(WithErrorContext([&] { return ReadObjects(); }));
}

std::vector<Object> Sample::ReadObjects() const {
  if (table && table->objects) return table->objects(row, upright_size());
  const std::optional<Bytes> annotation = FindLabelFields(record).annotation;
  // PicPac, which gives fields no type, takes a record without one for background.
  if (!annotation && record.field_types[0] != kUntypedField) {
    Fail(ErrorKind::kBadData, "it has no annotation, so its objects are unknown; write objects=[] for an ",
         "image that has none");
  }
  return ParseAnnotation(annotation.value_or(Bytes()), upright_size());
}

Layer Sample::mask(Rect region, const std::string& name) const {
  const auto known = masks_.find(name);
  if (known != masks_.end() && Covers(known->second, region)) return known->second;
  const Layer part = WithErrorContext([&] { return ReadMask(region, name); });
  return masks_[name] = part;
}

Layer Sample::ReadMask(Rect region, const std::string& name) const {
  const InStage stage(Stage::kDecode);
  if (name == kMaskName && !has_mask())
    Fail(ErrorKind::kBadData, "it has no mask; import only the images that have one");
  try {
    const std::optional<StoredImage> found = FindImage(name);
    if (!found) Fail(ErrorKind::kBadData, "the record has none");
    const StoredImage& stored = *found;
    const std::optional<StoredArray>& values = stored.array;
    // A wrong size is the better message, so the limit is applied after that check.
    ImageInfo header = values ? Probe(*values, INT64_MAX / 16)
                              : ProbeForRegions(stored.bytes, stored.parts.get(), INT64_MAX / 16);
    header.max_pixels = info.max_pixels;
    if (const Size size = upright_size(); Size{header.width, header.height} != size) {
      Fail(ErrorKind::kBadData, "it is ", header.width, "x", header.height, " but the image ", size.width,
           "x", size.height, table ? "; resize one to the other" : "; import the pair again");
    }
    if (values && header.channels != 1) {
      Fail(ErrorKind::kBadData, "it has ", header.channels, " channels, and not one class number a pixel");
    }
    // A PNG is read from its start each time, so a second region gets all that any view can ask for.
    if (masks_.count(name) && header.format == Format::kPng) region = {0, 0, header.width, header.height};
    const bool has_tiles = header.format == Format::kTiff || header.format == Format::kFast;
    if (!values && !has_tiles) CheckRegionSize(header, header.width, header.height);
    Layer part = values ? Layer{CopyRegion(*values, region, *arena), region.x0, region.y0}
                        : DecodeMask(stored.bytes, header, region, *arena);
    const Depth depth = part.pixels.depth;
    if (depth != Depth::kU8 && depth != Depth::kI32) part.pixels = AsInt32(part.pixels, *arena);
    return part;
  } catch (const Error& error) {
    Fail(error.kind(), "its ", Title(name), ": ", error.what());
  }
}

}  // namespace tfpicpac
