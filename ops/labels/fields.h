// Which of a record's fields hold labels, and what a whole file has of them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ops/labels/annotation.h"
#include "ops/records/record.h"
#include "ops/records/record_file.h"

namespace tfpicpac {

// PicPac's numbers, as in Record::field_types.
enum FieldType : uint8_t { kUntypedField, kImageField, kLabelImageField, kJsonField };

struct LabelFields {
  std::optional<Bytes> annotation;  // for ParseAnnotation
  std::optional<Bytes> mask;        // for DecodeMask; stored upright
  std::optional<Bytes> target;      // an image, which may have an EXIF orientation
};

// The first field of each type after the image. PicPac's Python writer sets no types: an untyped field 1 is
// an annotation if it is empty or starts as JSON does, and otherwise a mask.
LabelFields FindLabelFields(const Record& record);

// Returns a record's objects in a frame of 1 x 1, without reading its image. A damaged record may give none,
// and fails when it is used.
std::vector<Object> PeekObjects(const RecordFile& file, int64_t position, bool alone);

struct LabelCensus {
  int64_t max_objects = 0, max_keypoints = 0;
  bool annotations = false, outlines = false, masks = false, targets = false;
  int target_scale = 0;  // how many times its image's size every target is; 0 if there is no such number
};

// For a file without a summary. It reads every record and decodes no pixels. A bad record is passed over: it
// fails when it is used.
LabelCensus ScanLabels(const RecordFile& file, int64_t max_record_bytes);

}  // namespace tfpicpac
