#include "ops/engine/source.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "ops/common/error.h"
#include "ops/common/stage_clock.h"
#include "ops/engine/lent_tables.h"
#include "ops/engine/read_file.h"
#include "ops/records/fork_safe_mutex.h"
#include "ops/records/large_image.h"

namespace tfpicpac {
namespace {

class Databases : public Source {
 public:
  Databases(const Storage& storage, bool for_one_batch) : storage_(storage), for_one_batch_(for_one_batch) {}

  int64_t size() const override { return storage_.starts.back(); }

  Sample Read(int64_t position, Arena& arena) const override {
    const InStage stage(Stage::kRead);
    const int part = PartOf(position);
    const int64_t record = position - storage_.starts[part];
    const SampleTable* table = storage_.parts[part].table.get();
    Sample sample = table ? ReadRow(*table, record, position, arena) : ReadRecord(part, record, arena);
    sample.file = part;
    sample.decode_cache = storage_.decode_cache.get();
    return sample;
  }

  Origin Locate(int64_t position) const override {
    const int part = PartOf(position);
    const int64_t record = position - storage_.starts[part];
    const auto& [file, table] = storage_.parts[part];
    return table ? Origin{table->place(record)} : Origin{file->path(), record};
  }

  void Prefetch(int64_t position) const override {
    const int part = PartOf(position);
    if (const auto& file = storage_.parts[part].file) file->Prefetch(position - storage_.starts[part]);
  }

  void PrefetchLinked(int64_t position) const override {
    const int part = PartOf(position);
    if (const auto& file = storage_.parts[part].file) file->PrefetchLinked(position - storage_.starts[part]);
  }

  void Finish() const override {
    for (const int part : unchecked_) {
      const RecordFile& file = *storage_.parts[part].file;
      try {
        file.RequireNotWrittenOver();
      } catch (const Error& error) {
        Fail(error.kind(), file.path(), ": ", error.what());
      }
    }
  }

 private:
  Sample ReadRecord(int part, int64_t record, Arena& arena) const {
    const RecordFile& file = *storage_.parts[part].file;
    Sample sample;
    sample.position = storage_.starts[part] + record;
    OpenRecord open = ReadAroundLargeImage(file, record, storage_.max_record_bytes, arena);
    sample.record = open.record;
    sample.parts = std::move(open.image);
    if (for_one_batch_) {
      unchecked_.insert(part);
    } else {
      file.RequireNotWrittenOver();
    }
    sample.stamp = sample.record.checksum;
    return sample;
  }

  int PartOf(int64_t position) const {
    return std::upper_bound(storage_.starts.begin(), storage_.starts.end(), position) -
           storage_.starts.begin() - 1;
  }

  const Storage& storage_;
  bool for_one_batch_;
  mutable std::set<int> unchecked_;
};

class Files : public Source {
 public:
  Files(const Storage& storage, Strings paths) : storage_(storage), paths_(std::move(paths)) {}

  int64_t size() const override { return std::min(paths_.count, storage_.starts.back()); }

  Sample Read(int64_t position, Arena& arena) const override {
    const InStage stage(Stage::kRead);
    const std::string path = PathAt(position);
    Sample sample = WithImage(position, ReadFile(path, storage_.max_record_bytes, arena));
    sample.record.id = position;
    if (const Bytes rest = paths_.at(position).substr(path.size()); rest.size() > sizeof(float)) {
      sample.record.label = Load<float>(rest.data() + 1);
      sample.record.extras = rest.substr(1 + sizeof(float));
    }
    sample.decode_cache = storage_.decode_cache.get();
    return sample;
  }

  Origin Locate(int64_t position) const override { return {PathAt(position)}; }
  void Prefetch(int64_t position) const override { PrefetchFile(PathAt(position)); }

 private:
  std::string PathAt(int64_t position) const {
    const Bytes entry = paths_.at(position);
    return std::string(entry.substr(0, entry.find('\0')));
  }

  const Storage& storage_;
  Strings paths_;
};

class Batch : public Source {
 public:
  explicit Batch(SampleTable table) : table_(std::move(table)) {}

  int64_t size() const override { return table_.count; }
  Sample Read(int64_t position, Arena& arena) const override {
    return ReadRow(table_, position, position, arena);
  }
  Origin Locate(int64_t position) const override { return {Concat("image ", position, " of the batch")}; }

 private:
  SampleTable table_;
};

constexpr int64_t kMaxCount = int64_t{1} << 52;

// The storage that is in use for each key. It is never destroyed, since kernels may outlive static objects.
std::map<std::string, std::weak_ptr<Storage>>& StorageByKey() {
  static auto& storages = *new std::map<std::string, std::weak_ptr<Storage>>;
  return storages;
}

std::shared_ptr<Storage> FindStorage(const std::string& key) {
  const std::lock_guard lock(ForkSafeMutex<Storage>());
  return StorageByKey()[key].lock();
}

// Puts `made` in the place of `stale`, and returns it. If another thread has got there first, returns its.
std::shared_ptr<Storage> ShareStorage(const std::string& key, std::shared_ptr<Storage> made,
                                      const std::shared_ptr<Storage>& stale) {
  const std::lock_guard lock(ForkSafeMutex<Storage>());
  auto& storages = StorageByKey();
  for (auto entry = storages.begin(); entry != storages.end();) {
    entry = entry->second.expired() ? storages.erase(entry) : std::next(entry);
  }
  if (auto shared = storages[key].lock(); shared && shared != stale) return shared;
  storages[key] = made;
  return made;
}

// Returns the part that a spec names, and how many of its records the dataset has.
std::pair<Storage::Part, int64_t> OpenPart(const Spec& database) {
  if (!database["table"].null()) {
    const std::shared_ptr<const SampleTable> table = BorrowTable(database["table"].String());
    return {{nullptr, table}, table->count};
  }
  const auto file = RecordFile::Open(database["path"].String());
  const int64_t count = database["count"].Integer(0, kMaxCount);
  if (file->size() < count || std::to_string(file->Fingerprint(count)) != database["fingerprint"].String()) {
    Fail(ErrorKind::kIo, file->path(),
         " has been replaced since the dataset was made; call tp.dataset again");
  }
  return {{file, nullptr}, count};
}

}  // namespace

Sample Source::ReadWhole(int64_t position, Arena& arena) const {
  Sample sample = Read(position, arena);
  if (sample.parts) sample.record.fields[0] = ReadAll(*std::exchange(sample.parts, nullptr), arena);
  return sample;
}

std::string Origin::Describe() const { return record < 0 ? path : Concat(path, " record ", record); }

std::shared_ptr<Storage> Storage::Open(const Spec& spec) {
  std::string key = spec["token"].String();
  for (const Spec& database : spec["databases"].Items()) {
    if (!database["table"].null()) {
      key += Concat('\0', database["table"].String());
      continue;
    }
    key += Concat('\0', database["path"].String(), '\0', database["count"].Integer(0, kMaxCount), ' ',
                  database["fingerprint"].String());
  }
  // The token is a hash of these, so a storage that is shared already has them.
  spec.Ignore({"file_count", "paths", "max_record_bytes", "index_budget", "pixel_budget"});
  const std::shared_ptr<Storage> known = FindStorage(key);
  const auto is_still_there = [](const Part& part) { return part.table || part.file->IsStillThere(); };
  if (known && std::all_of(known->parts.begin(), known->parts.end(), is_still_there)) return known;

  auto storage = std::make_shared<Storage>();
  for (const Spec& database : spec["databases"].Items()) {
    const auto [part, count] = OpenPart(database);
    storage->parts.push_back(part);
    storage->starts.push_back(storage->starts.back() + count);
  }
  if (storage->parts.empty()) storage->starts.push_back(spec["file_count"].Integer(0, kMaxCount));
  storage->max_record_bytes = spec["max_record_bytes"].Integer(1, kMaxCount);
  storage->decode_cache =
      std::make_unique<DecodeCache>(storage->starts.back(), spec["index_budget"].Integer(0, kMaxCount),
                                    spec["pixel_budget"].Integer(0, kMaxCount));
  return ShareStorage(key, std::move(storage), known);
}

std::unique_ptr<Source> Storage::MakeSource(Strings paths, bool for_one_batch) const {
  if (parts.empty()) return std::make_unique<Files>(*this, std::move(paths));
  return std::make_unique<Databases>(*this, for_one_batch);
}

std::unique_ptr<Source> BatchSource(SampleTable table) { return std::make_unique<Batch>(std::move(table)); }

SampleTable::Images EncodedImages(Strings images) {
  return [images](int64_t row, Arena&) { return StoredImage{images.at(row), std::nullopt}; };
}

}  // namespace tfpicpac
