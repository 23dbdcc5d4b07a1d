// One image as it was read, before any decoding.
#pragma once

#include <map>
#include <optional>

#include "ops/codecs/codec.h"
#include "ops/common/error.h"
#include "ops/geometry/warp.h"
#include "ops/labels/annotation.h"
#include "ops/labels/fields.h"
#include "ops/records/record_file.h"
#include "ops/sample/roles.h"
#include "ops/sample/table.h"

namespace tfpicpac {

class DecodeCache;

// An error in a record that was being mixed into the one in hand.
struct PartnerError : Error {
  PartnerError(const Error& error, int64_t position) : Error(error), position(position) {}
  int64_t position;
};

struct Sample {
  int64_t position = 0;                    // in the source
  int file = 0;                            // which of the source's databases holds it
  Record record;                           // a plain file is a record with one field
  std::optional<StoredArray> array;        // in place of field 0, when pixels were given
  std::shared_ptr<const FileParts> parts;  // in place of field 0, for a large TIFF
  const SampleTable* table = nullptr;      // if it is a row, this has its labels and columns
  int64_t row = 0;
  ImageInfo info;
  uint64_t stamp = 0;  // changes when a plain file does
  DecodeCache* decode_cache = nullptr;
  Arena* arena = nullptr;             // for its mask
  int exif_orientation = 1;           // even if `info` has been told to ignore it
  bool partner = false;               // whether it is being mixed into another record
  const NamedImage* named = nullptr;  // if it stands for one of a record's named images, in place of its own
  bool has_holes = false;             // which must not blend with its values
  bool zero_is_hole = false;

  Role role() const { return named ? named->role : Role::kPhoto; }
  Bytes image() const { return record.fields[0]; }

  Bytes filename() const;
  Bytes Column(int index) const;
  // The value of a column that holds lists of texts.
  std::vector<std::string> Texts(int column) const;
  bool has_objects() const;
  bool has_mask() const;
  // Returns its image of this name, if it has one.
  std::optional<StoredImage> FindImage(Bytes name) const;

  // Layers cut to exactly what the request calls for, so the result is the same from a cache or any decoder.
  Decoded Decode(const DecodeRequest& request, Arena& arena) const;

  // Labels are stored for the upright image. This leads from there to the image that the steps see.
  Warp FromUpright() const;
  Size upright_size() const;

  // Each is read on first use, and throws if the record lacks it.
  const std::vector<Object>& objects() const;
  // A part of a mask, as uint8 or int32, that holds at least this region of the upright image.
  Layer mask(Rect region, const std::string& name = kMaskName) const;

  // Runs work on this sample's bytes, so that an error names the right record.
  template <typename Work>
  auto WithErrorContext(Work work) const {
    try {
      return work();
    } catch (const PartnerError&) {
      throw;
    } catch (const Error& error) {
      if (partner) throw PartnerError(error, position);
      throw;
    }
  }

 private:
  std::vector<Object> ReadObjects() const;
  Layer ReadMask(Rect region, const std::string& name) const;

  mutable std::optional<std::vector<Object>> objects_;
  mutable std::map<std::string, Layer> masks_;  // the part of each that was read last
};

// A sample whose record has one field.
inline Sample WithImage(int64_t position, const StoredImage& image) {
  Sample sample;
  sample.position = position;
  sample.record.field_count = 1;
  sample.record.fields[0] = image.bytes;
  sample.array = image.array;
  sample.parts = image.parts;
  sample.stamp = image.stamp;
  return sample;
}

// Reads the row's image and label. `position` is its place in the whole source.
Sample ReadRow(const SampleTable& table, int64_t row, int64_t position, Arena& arena);

}  // namespace tfpicpac
