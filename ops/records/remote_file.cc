#include "ops/records/remote_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <chrono>

#include "ops/common/random.h"
#include "ops/records/open_file.h"

namespace tfpicpac {
namespace {

// Ranges of metadata are rounded to this, so that neighbouring headers come together.
constexpr uint64_t kMetadataGrain = 64 << 10;
constexpr uint64_t kSmallBlocksPerBlock = 16;
constexpr int kMostDownloadsOfOneRange = 5;

uint64_t HashOf(Bytes text, uint64_t hash = 0) {
  for (size_t at = 0; at < text.size(); at += 8) {
    uint64_t word = 0;
    text.copy(reinterpret_cast<char*>(&word), sizeof word, at);
    hash = Derive(hash, word);
  }
  return Derive(hash, text.size());
}

// Returns how many bytes it read, or none if the file is not in the cache.
std::optional<size_t> ReadCached(const std::string& path, uint64_t offset, size_t count, char* to) {
  if (const std::optional<Descriptor> file = Descriptor::OpenIfPresent(path)) {
    return ReadUpTo(file->number(), offset, count, to);
  }
  return std::nullopt;
}

}  // namespace

bool IsUrl(Bytes path) {
  const size_t end = path.find("://");
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter); };
  return end != Bytes::npos && end > 0 && std::all_of(path.begin(), path.begin() + end, is_plain);
}

RemoteFile::RemoteFile(const std::string& url, bool fresh_links)
    : url_(url),
      connection_(Connect(url)),
      links_key_(fresh_links ? std::chrono::system_clock::now().time_since_epoch().count()
                             : HashOf(Bytes(url).substr(0, url.rfind('/')))) {}

template <typename Visit>
void RemoteFile::ForEachDownload(Bytes name, uint64_t offset, size_t count, Granularity granularity,
                                 Visit visit) const {
  if (count == 0) return;
  // A linked file has no version, which would cost a request. Its bytes are known by their checksums.
  const uint64_t key = name.empty() ? HashOf(connection_.version, HashOf(url_)) : HashOf(name, links_key_);
  const auto visit_range = [&](uint64_t start, uint64_t end) {
    if (name.empty()) end = std::min(end, size());
    visit(Download{connection_.number, std::string(name), start, end,
                   Concat(connection_.cache_folder, '/', key, '-', start, '-', end)});
  };
  if (granularity == Granularity::kMetadata) {
    const uint64_t grains = (offset + count - 1) / kMetadataGrain + 1;
    return visit_range(offset - offset % kMetadataGrain, grains * kMetadataGrain);
  }
  const uint64_t block =
      connection_.block_bytes / (granularity == Granularity::kBlock ? 1 : kSmallBlocksPerBlock);
  for (uint64_t start = offset - offset % block; start < offset + count; start += block) {
    visit_range(start, start + block);
  }
}

size_t RemoteFile::Read(Bytes name, uint64_t offset, size_t count, void* to, Granularity granularity) const {
  size_t done = 0;
  ForEachDownload(name, offset, count, granularity, [&](const Download& part) {
    if (offset + done < part.start) return;  // the file ended in the part before
    const size_t wanted = std::min(offset + count, part.end) - (offset + done);
    for (int downloads = 0; downloads <= kMostDownloadsOfOneRange; ++downloads) {
      const std::optional<size_t> got =
          ReadCached(part.destination, offset + done - part.start, wanted, static_cast<char*>(to) + done);
      if (got && (*got == wanted || !name.empty())) {
        done += *got;
        return;
      }
      if (got) unlink(part.destination.c_str());
      DownloadNow(part);
    }
    Fail(ErrorKind::kIo, "what is downloaded leaves the cache before it can be read; raise cache_size");
  });
  return done;
}

void RemoteFile::Prefetch(Bytes name, uint64_t offset, size_t count, Granularity granularity) const {
  ForEachDownload(name, offset, count, granularity, [&](const Download& part) {
    if (access(part.destination.c_str(), F_OK) == 0) return;
    // A linked range at the start of its file is most likely all of that file.
    const uint64_t bytes = !name.empty() && offset == 0 ? std::min(count, part.end) : part.end;
    DownloadSoon(part, static_cast<double>(bytes - part.start) / connection_.block_bytes, weak_from_this());
  });
}

void RemoteFile::Evict(Bytes name, uint64_t offset, size_t count, Granularity granularity) const {
  ForEachDownload(name, offset, count, granularity,
                  [](const Download& part) { unlink(part.destination.c_str()); });
}

}  // namespace tfpicpac
