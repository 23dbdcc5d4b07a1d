#include "ops/labels/fields.h"

#include <algorithm>

#include "ops/codecs/codec.h"
#include "ops/common/error.h"
#include "ops/records/record_parts.h"

namespace tfpicpac {
namespace {

FieldType Sniff(Bytes field) {
  const size_t start = field.find_first_not_of(" \t\n\r");
  return field.empty() || (start != Bytes::npos && field[start] == '{') ? kJsonField : kLabelImageField;
}

Size UprightSize(Bytes image) {
  const ImageInfo info = Probe(image, INT64_MAX / 16);
  return info.orientation > 4 ? Size{info.height, info.width} : Size{info.width, info.height};
}

void Count(const Record& record, LabelCensus& census) {
  const LabelFields fields = FindLabelFields(record);
  census.masks |= fields.mask.has_value();
  if (fields.annotation) {
    census.annotations = true;
    const std::vector<Object> objects = ParseAnnotation(*fields.annotation, {1, 1});
    census.max_objects = std::max<int64_t>(census.max_objects, objects.size());
    for (const Object& object : objects) {
      census.outlines |= object.has_outline();
      census.max_keypoints = std::max<int64_t>(census.max_keypoints, object.keypoints.size());
    }
  }
  if (fields.target) {
    const Size image = UprightSize(record.fields[0]), target = UprightSize(*fields.target);
    const int scale = target.width / image.width;
    const bool whole = target.width % image.width == 0 && target.height == int64_t{scale} * image.height;
    census.target_scale = whole && (!census.targets || scale == census.target_scale) ? scale : 0;
    census.targets = true;
  }
}

}  // namespace

LabelFields FindLabelFields(const Record& record) {
  LabelFields found;
  for (int k = record.field_count - 1; k > 0; --k) {
    const Bytes field = record.fields[k];
    const uint8_t type =
        k == 1 && record.field_types[k] == kUntypedField ? Sniff(field) : FieldType{record.field_types[k]};
    if (type == kJsonField) found.annotation = field;
    if (type == kLabelImageField && !field.empty()) found.mask = field;
    if (type == kImageField && !field.empty()) found.target = field;
  }
  return found;
}

std::vector<Object> PeekObjects(const RecordFile& file, int64_t position, bool alone) {
  try {
    const RecordParts parts(file, position, alone);
    for (int k = 1; k < kMaxFields; ++k) {
      if (parts.field_type(k) == kJsonField || (k == 1 && parts.field_type(k) == kUntypedField)) {
        const std::string field = parts.Field(k, 0, parts.field_size(k));
        if (parts.field_type(k) == kJsonField || Sniff(field) == kJsonField)
          return ParseAnnotation(field, {1, 1});
      }
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadData) throw;
  }
  return {};
}

LabelCensus ScanLabels(const RecordFile& file, int64_t max_record_bytes) {
  LabelCensus census;
  Arena arena;
  for (int64_t position = 0; position < file.size(); ++position) {
    arena.Reset();
    try {
      Count(file.Read(position, max_record_bytes, arena), census);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kBadData) throw;
    }
  }
  return census;
}

}  // namespace tfpicpac
