// tfpicpac._core.records. Paths are bytes, since they need not be UTF-8.
#include <algorithm>
#include <map>

#include "ops/codecs/codec.h"
#include "ops/common/crc32c.h"
#include "ops/common/error.h"
#include "ops/labels/fields.h"
#include "ops/labels/image_sizes.h"
#include "ops/python/bindings.h"
#include "ops/records/image_key.h"
#include "ops/records/large_image.h"
#include "ops/records/links.h"
#include "ops/records/record_file.h"
#include "ops/records/record_parts.h"
#include "ops/records/record_writer.h"
#include "ops/records/survey.h"

namespace tfpicpac {
namespace {

using namespace py::literals;

// pybind11 cannot hold a pointer to const.
struct File {
  std::shared_ptr<const RecordFile> index;
};

template <typename T>
py::array_t<T> ToArray(const std::vector<T>& values) {
  return py::array_t<T>(values.size(), values.data());
}

py::dict ToDict(const InputFile& file, const Record& record, int column_count) {
  py::list fields, field_types, columns;
  for (int k = 0; k < record.field_count; ++k) {
    fields.append(py::bytes(record.fields[k]));
    field_types.append(record.field_types[k]);
  }
  for (int k = 0; k < column_count; ++k) columns.append(py::bytes(record.Column(k)));
  py::dict extras;
  for (const auto& [tag, value] : record.AllExtras()) {
    if (tag != Extra::kLinks && tag != Extra::kPartChecksums && tag != Extra::kNamedImages)
      extras[py::int_(static_cast<int>(tag))] = py::bytes(value);
  }
  py::list images;
  for (const auto& [name, image] : record.NamedImages())
    images.append(py::make_tuple(py::bytes(name), py::bytes(image)));
  py::dict links;
  for (const Link& link : LinksOf(record))
    links[py::int_(link.field)] = py::make_tuple(py::bytes(LinkedPath(file, link)), link.offset);
  return py::dict("id"_a = record.id, "label"_a = record.label, "label2"_a = record.label2,
                  "fields"_a = fields, "field_types"_a = field_types, "extras"_a = extras,
                  "columns"_a = columns, "images"_a = images, "links"_a = links);
}

template <typename From, typename Where>
py::dict Read(const From& from, Where where, int column_count, int64_t max_bytes) {
  Arena arena;
  return ToDict(from.file(), Unlocked([&] { return from.Read(where, max_bytes, arena); }), column_count);
}

ImageInfo ProbeRecord(const File& file, int64_t position, int64_t max_pixels, int64_t max_bytes) {
  Arena arena;
  const auto [record, parts] = ReadAroundLargeImage(*file.index, position, max_bytes, arena);
  ImageInfo info = ProbeForRegions(record.fields[0], parts.get(), max_pixels);
  info.parts = nullptr;
  return info;
}

void RequireRecords(const RecordFile& file, const std::vector<int64_t>& positions) {
  for (const int64_t position : positions) {
    if (position < 0 || position >= file.size())
      Fail(ErrorKind::kBadArgument, "there is no record ", position);
  }
}

// Returns the path, offset and size of each of a record's linked fields, without reading those.
std::vector<std::tuple<py::bytes, uint64_t, uint32_t>> LinksAt(const File& file, int64_t position) {
  Arena arena;
  const Record record = Unlocked([&] { return file.index->ReadStored(position, UINT32_MAX, arena); });
  std::vector<std::tuple<py::bytes, uint64_t, uint32_t>> links;
  for (const Link& link : LinksOf(record))
    links.emplace_back(LinkedPath(file.index->file(), link), link.offset, link.size);
  return links;
}

void PrefetchRecords(const File& file, const std::vector<int64_t>& positions) {
  RequireRecords(*file.index, positions);
  for (const int64_t position : positions) file.index->Prefetch(position);
  for (const int64_t position : positions) file.index->PrefetchLinked(position);
}

// Python sees keys as signed, as it does those of columns.
template <typename Item, typename KeyOf>
py::array_t<int64_t> ImageKeys(const std::vector<Item>& items, KeyOf key_of) {
  std::vector<int64_t> keys(items.size());
  Unlocked([&] { std::transform(items.begin(), items.end(), keys.begin(), key_of); });
  return ToArray(keys);
}

py::array_t<int64_t> ImageKeysOfRecords(const File& file, const std::vector<int64_t>& positions) {
  RequireRecords(*file.index, positions);
  return ImageKeys(positions, [&](int64_t position) { return ImageKeyOfRecord(*file.index, position); });
}

// Returns three arrays with an item for each object: its record's position, its class, and whether it is a
// crowd.
py::tuple PeekAllObjects(const File& file, const std::vector<int64_t>& positions, bool alone) {
  RequireRecords(*file.index, positions);
  std::vector<int64_t> records;
  std::vector<double> labels;
  std::vector<uint8_t> crowds;
  Unlocked([&] {
    for (const int64_t position : positions) {
      for (const Object& object : PeekObjects(*file.index, position, alone)) {
        records.push_back(position);
        labels.push_back(object.label);
        crowds.push_back(object.crowd);
      }
    }
  });
  return py::make_tuple(ToArray(records), ToArray(labels), ToArray(crowds));
}

// Returns a row of (height, width) for each item.
template <typename Item, typename SizeOf>
py::array_t<int32_t> PeekSizes(const std::vector<Item>& items, SizeOf size_of) {
  std::vector<int32_t> sides;
  Unlocked([&] {
    for (const Item& item : items) {
      const Size size = size_of(item);
      sides.insert(sides.end(), {size.height, size.width});
    }
  });
  return py::array_t<int32_t>({py::ssize_t(items.size()), py::ssize_t{2}}, sides.data());
}

py::array_t<int32_t> SizesOfRecords(const File& file, const std::vector<int64_t>& positions, bool upright,
                                    int64_t max_bytes) {
  RequireRecords(*file.index, positions);
  return PeekSizes(positions, [&](int64_t at) { return PeekSize(*file.index, at, upright, max_bytes); });
}

py::array_t<int32_t> SizesOfFiles(const std::vector<Bytes>& paths, bool upright, int64_t max_bytes) {
  return PeekSizes(paths, [&](Bytes path) { return PeekSizeOfFile(std::string(path), upright, max_bytes); });
}

// Returns the stored values of a column, or the file names if none is given. No image is read.
std::vector<py::bytes> PeekValues(const File& file, const std::vector<int64_t>& positions,
                                  std::optional<int> column) {
  RequireRecords(*file.index, positions);
  std::vector<std::string> values;
  Unlocked([&] {
    for (const int64_t position : positions) {
      try {
        const std::string extras = RecordParts(*file.index, position).Extras();
        Record record;
        record.extras = extras;
        values.emplace_back(column ? record.Column(*column)
                                   : record.Find(Extra::kFilename).value_or(Bytes()));
      } catch (const Error& error) {
        Fail(error.kind(), "record ", position, ": ", error.what());
      }
    }
    file.index->RequireNotWrittenOver();
  });
  return std::vector<py::bytes>(values.begin(), values.end());
}

// `links` has the path and offset of each field whose bytes lie in another file, and are not to be stored.
// It counts the named `images` on from kMaxFields.
void Append(RecordWriter& writer, uint32_t id, float label, int16_t label2, const std::vector<Bytes>& fields,
            const std::vector<uint8_t>& field_types, const std::map<uint16_t, Bytes>& extras,
            const std::vector<Bytes>& columns, std::optional<float> group,
            const std::map<uint8_t, std::pair<Bytes, uint64_t>>& links,
            std::vector<std::pair<Bytes, Bytes>> images) {
  if (fields.size() > kMaxFields || field_types.size() > fields.size()) {
    Fail(ErrorKind::kBadArgument, "a record holds up to ", kMaxFields, " fields, with a type each; got ",
         fields.size(), " fields and ", field_types.size(), " types");
  }
  if (images.size() > kMaxNamedImages) {
    Fail(ErrorKind::kBadArgument, "a record holds up to ", kMaxNamedImages, " named images; got ",
         images.size());
  }
  Record record;
  record.id = id;
  record.label = label;
  record.label2 = label2;
  record.field_count = fields.size();
  std::copy(fields.begin(), fields.end(), record.fields);
  std::copy(field_types.begin(), field_types.end(), record.field_types);
  std::string stored_extras, stored_columns, stored_links, stored_images;
  for (const auto& [tag, value] : extras) AppendExtra(static_cast<Extra>(tag), value, stored_extras);
  for (const Bytes value : columns) AppendColumn(value, stored_columns);
  if (!columns.empty()) AppendExtra(Extra::kColumns, stored_columns, stored_extras);
  for (const auto& [field, place] : links) {
    Bytes& bytes = field < kMaxFields ? record.fields[field] : images.at(field - kMaxFields).second;
    if (bytes.size() > UINT32_MAX) Fail(ErrorKind::kBadData, "an image of over 4 GiB cannot be linked");
    AppendLink({field, place.second, static_cast<uint32_t>(bytes.size()), Crc32c(bytes), place.first},
               stored_links);
    bytes = {};
  }
  if (!links.empty()) AppendExtra(Extra::kLinks, stored_links, stored_extras);
  for (const auto& [name, image] : images) AppendNamedImage(name, image, stored_images);
  if (!images.empty()) AppendExtra(Extra::kNamedImages, stored_images, stored_extras);
  record.extras = stored_extras;
  if (links.count(0)) AddPartChecksums(fields[0], stored_extras, record);
  writer.Append(record, group);
}

void BindRecords(py::module_& module) {
  module.attr("MAX_RECORD_BYTES") = kDefaultMaxRecordBytes;
  module.attr("MAX_FIELDS") = kMaxFields;
  module.attr("MAX_NAMED_IMAGES") = kMaxNamedImages;
  module.attr("SEGMENT_RECORDS") = kSegmentRecords;
  module.attr("SEGMENT_BYTES") = kSegmentBytes;
  module.attr("MAGIC") = py::bytes(reinterpret_cast<const char*>(&SegmentHeader::kMagic), 4);
  module.attr("FILENAME") = static_cast<int>(Extra::kFilename);
  module.attr("ORIGINAL_SIZE") = static_cast<int>(Extra::kOriginalSize);
  module.attr("COLUMNS") = static_cast<int>(Extra::kColumns);
  module.attr("SEEK_INDEX") = static_cast<int>(Extra::kSeekIndex);
  module.attr("IMAGE_KEY") = static_cast<int>(Extra::kImageKey);
  module.def("image_key", [](Bytes image) { return static_cast<int64_t>(ImageKey(image)); });
  module.def("image_keys_of_files", [](const std::vector<Bytes>& paths) {
    return ImageKeys(paths, [](Bytes path) { return ImageKeyOfFile(std::string(path)); });
  });
  module.def("size_of_image", [](Bytes image, bool upright) {
    const Size size = PeekSizeOfImage(image, upright);
    return std::pair(size.height, size.width);
  });
  module.def("sizes_of_files", SizesOfFiles, "paths"_a, "upright"_a, "max_bytes"_a);
  module.def("unfinished_bytes",
             [](Bytes path, uint64_t end) { return UnfinishedBytes(std::string(path), end); });
  module.def("has_writer", [](Bytes path) { return InputFile(std::string(path)).HasWriter(); });
  module.def("crc32c", Crc32c, "data"_a, "crc"_a = 0, WithoutGil());

  py::class_<Block>(module, "Block")
      .def_readonly("kind", &Block::kind)
      .def_readonly("size", &Block::size)
      .def_readonly("offset", &Block::offset)
      .def_readonly("records_before", &Block::records_before);

  py::class_<File>(module, "File")
      .def(py::init([](Bytes path) {
        return File{Unlocked([&] { return RecordFile::Open(std::string(path), /*ask_bucket=*/true); })};
      }))
      .def("__len__", [](const File& file) { return file.index->size(); })
      .def("damage", [](const File& file) { return file.index->damage(); })
      .def("has_links", [](const File& file) { return file.index->has_links(); })
      .def("links", LinksAt)
      .def("probe", ProbeRecord, WithoutGil())
      .def("prefetch", PrefetchRecords, WithoutGil())
      .def("file_size", [](const File& file) { return file.index->file().size(); })
      .def("growing", [](const File& file) { return file.index->growing(); })
      .def("end", [](const File& file) { return file.index->end(); })
      .def(
          "read",
          [](const File& file, int64_t position, int column_count, int64_t max_bytes) {
            return Read(*file.index, position, column_count, max_bytes);
          },
          "position"_a, "column_count"_a = 0, "max_bytes"_a = kDefaultMaxRecordBytes)
      .def(
          "fingerprint", [](const File& file, int64_t count) { return file.index->Fingerprint(count); },
          WithoutGil())
      .def("image_keys", ImageKeysOfRecords)
      .def("peek_objects", PeekAllObjects, "positions"_a, "alone"_a = false)
      .def("peek_sizes", SizesOfRecords, "positions"_a, "upright"_a, "max_bytes"_a)
      .def("peek_values", PeekValues, "positions"_a, "column"_a)
      .def("offsets", [](const File& file) { return ToArray(file.index->offsets()); })
      .def("groups", [](const File& file) { return ToArray(file.index->groups()); })
      .def("labels", [](const File& file) { return ToArray(Unlocked([&] { return file.index->Labels(); })); })
      .def("blocks", [](const File& file) { return file.index->blocks(); })
      .def("read_block", [](const File& file, const Block& block, uint64_t start, uint64_t count) {
        return py::bytes(Unlocked([&] { return file.index->ReadBlock(block, start, count); }));
      });

  py::class_<Finding>(module, "Finding")
      .def_readonly("position", &Finding::position)
      .def_readonly("offset", &Finding::offset)
      .def_readonly("size", &Finding::size)
      .def_readonly("extended", &Finding::extended)
      .def_readonly("fault", &Finding::fault);

  py::class_<Survey>(module, "Survey")
      .def(py::init([](Bytes path, int64_t max_record_bytes, uint64_t start) {
             const auto probe = [](Bytes image) { Probe(image, int64_t{1} << 40); };
             return Unlocked(
                 [&] { return std::make_unique<Survey>(std::string(path), max_record_bytes, probe, start); });
           }),
           "path"_a, "max_record_bytes"_a, "start"_a = 0)
      .def("file_size", [](const Survey& survey) { return survey.file().size(); })
      .def("checksummed", &Survey::checksummed)
      .def("by_label2", &Survey::by_label2)
      .def("next", &Survey::Next, WithoutGil())
      .def("prefetch_linked", &Survey::PrefetchLinked, WithoutGil())
      .def("read", Read<Survey, const Finding&>)
      .def("block", [](const Survey& survey, uint16_t kind) { return py::bytes(survey.LastBlock(kind)); });

  // Callers keep two threads from using one writer at once.
  py::class_<RecordWriter>(module, "Writer")
      .def(py::init([](Bytes path, bool extensions, bool index_label2, bool compact, int64_t max_record_bytes,
                       bool reopen) {
             return std::make_unique<RecordWriter>(
                 std::string(path),
                 WriterOptions{extensions, index_label2, compact, max_record_bytes, reopen});
           }),
           "path"_a, py::kw_only(), "extensions"_a = true, "index_label2"_a = false, "compact"_a = true,
           "max_record_bytes"_a = kDefaultMaxRecordBytes, "reopen"_a = false)
      .def("append", Append, "id"_a, "label"_a, "label2"_a, "fields"_a, "field_types"_a = py::tuple(),
           "extras"_a = py::dict(), "columns"_a = py::tuple(), "group"_a = py::none(), "links"_a = py::dict(),
           "images"_a = py::tuple(), WithoutGil())
      .def("append_block", &RecordWriter::AppendBlock, WithoutGil())
      .def("append_chain_index", &RecordWriter::AppendChainIndex, WithoutGil())
      .def("continue_at", &RecordWriter::ContinueAt, WithoutGil())
      .def("finish_segment", &RecordWriter::FinishSegment, WithoutGil())
      .def("sync", &RecordWriter::Sync, WithoutGil())
      .def("end", &RecordWriter::End)
      .def("close", &RecordWriter::Close, WithoutGil());
}

const Submodule kRecords("records", BindRecords);

}  // namespace
}  // namespace tfpicpac
