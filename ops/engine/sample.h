// One image as it was read, before any decoding.
#pragma once

#include <optional>

#include "ops/codecs/codec.h"
#include "ops/records/record_file.h"

namespace tfpicpac {

class SourceMemory;

struct Sample {
  int64_t position = 0;         // in the source
  int file = 0;                 // which of the source's databases holds it
  Record record;                // a plain file is a record with one field
  std::optional<Pixels> array;  // in place of field 0, when pixels were given
  ImageInfo info;
  uint64_t stamp = 0;  // changes when a plain file does
  SourceMemory* memory = nullptr;

  Bytes image() const { return record.fields[0]; }

  // Layers cut to exactly what the request calls for, so the result is the same from a cache or any decoder.
  Decoded Decode(const DecodeRequest& request, Arena& arena) const;
};

}  // namespace tfpicpac
