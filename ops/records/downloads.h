// The queue between the threads that read remote files and the Python thread that downloads their parts.
//
// Readers may be TensorFlow's threads, which must never enter Python. So they leave a request here and wait,
// and tfpicpac/_records/remote pulls it. Credentials stay on that side.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "ops/common/error.h"

namespace tfpicpac {

// A database in a bucket, as it was when it was opened.
struct Connection {
  int64_t number = -1;  // by which the downloader knows it
  uint64_t size = 0;
  std::string version;
  std::string cache_folder;
  uint64_t block_bytes = 0;
};

struct Download {
  int64_t connection = -1;
  std::string name;  // a linked file's path from the database's folder, or "" for the database
  uint64_t start = 0, end = 0;
  std::string destination;  // the file in the cache that the range is to become
};

// What the downloader is to do: connect to `url` if there is one, and otherwise download.
struct DownloadJob {
  int64_t id = 0;
  std::string url;
  Download download;
};

// These two wait for the downloader, and throw the error that it answers with.
Connection Connect(const std::string& url);
void DownloadNow(const Download& download);

// Queues a download without waiting for it. It is dropped if `owner` has died by its turn. Such downloads run
// together while their `weight`s, as shares of a block, add up to little.
void DownloadSoon(const Download& download, double weight, std::weak_ptr<const void> owner);

// The downloader's side. `wait_hook` is called now and then by a reader that waits, and may throw.
void StartDownloads(void (*wait_hook)());
// Waits for a job. Returns none once downloads have been stopped.
std::optional<DownloadJob> NextDownloadJob();
void FinishDownloadJob(int64_t id, const Connection& connection, const std::optional<Error>& error);
// Fails all that is waiting, and all that comes later.
void StopDownloads();

}  // namespace tfpicpac
