#include "ops/records/downloads.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <unordered_map>

namespace tfpicpac {
namespace {

// Enough to keep a fast link busy through the delay of each request.
constexpr double kMostWeightAtOnce = 12;
constexpr size_t kMostJobsAtOnce = 128;
constexpr size_t kMostQueuedHints = 1 << 18;

struct Ticket {
  DownloadJob job;
  double weight = 0;
  std::weak_ptr<const void> owner;
  bool awaited = false, started = false, finished = false;
  Connection connection;
  std::optional<Error> error;
};

class DownloadQueue {
 public:
  explicit DownloadQueue(void (*wait_hook)()) : wait_hook_(wait_hook) {}

  bool IsInThisProcess() const { return getpid() == process_; }

  Connection Await(const DownloadJob& job) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Ticket> ticket = FindOrAdd(job);
    if (!std::exchange(ticket->awaited, true) && !ticket->started) {
      awaited_.push_back(ticket);
      has_work_.notify_one();
    }
    const auto is_over = [&] { return ticket->finished || stopped_; };
    while (!has_answer_.wait_for(lock, std::chrono::milliseconds(100), is_over)) {
      lock.unlock();
      wait_hook_();
      lock.lock();
    }
    if (!ticket->finished) Fail(ErrorKind::kIo, "the download was cancelled, as the program is ending");
    if (ticket->error) throw *ticket->error;
    return ticket->connection;
  }

  void Hint(const Download& download, double weight, std::weak_ptr<const void> owner) {
    const std::lock_guard lock(mutex_);
    if (hints_.size() >= kMostQueuedHints || by_destination_.count(download.destination)) return;
    const std::shared_ptr<Ticket> ticket = FindOrAdd({0, "", download});
    ticket->weight = weight;
    ticket->owner = std::move(owner);
    hints_.push_back(ticket);
    has_work_.notify_one();
  }

  std::optional<DownloadJob> Next() {
    std::unique_lock lock(mutex_);
    while (true) {
      has_work_.wait(lock, [&] { return stopped_ || !awaited_.empty() || HasRoomForHint(); });
      if (stopped_) return std::nullopt;
      auto& queue = awaited_.empty() ? hints_ : awaited_;
      const std::shared_ptr<Ticket> ticket = std::move(queue.front());
      queue.pop_front();
      if (ticket->started) continue;  // it stood in both queues
      if (!ticket->awaited && ticket->owner.expired()) {
        by_destination_.erase(ticket->job.download.destination);
        continue;
      }
      ticket->started = true;
      ticket->job.id = ++last_id_;
      running_[last_id_] = ticket;
      running_weight_ += ticket->weight;
      return ticket->job;
    }
  }

  void Finish(int64_t id, const Connection& connection, const std::optional<Error>& error) {
    const std::lock_guard lock(mutex_);
    const std::shared_ptr<Ticket> ticket = running_.at(id);
    running_.erase(id);
    running_weight_ -= ticket->weight;
    by_destination_.erase(ticket->job.download.destination);
    ticket->finished = true;
    ticket->connection = connection;
    ticket->error = error;
    has_answer_.notify_all();
    has_work_.notify_one();
  }

  void Stop() {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    has_answer_.notify_all();
    has_work_.notify_all();
  }

 private:
  bool HasRoomForHint() const {
    return !hints_.empty() && running_weight_ < kMostWeightAtOnce && running_.size() < kMostJobsAtOnce;
  }

  // All who want one file in the cache share a ticket.
  std::shared_ptr<Ticket> FindOrAdd(const DownloadJob& job) {
    std::shared_ptr<Ticket> unshared;
    auto& ticket = job.url.empty() ? by_destination_[job.download.destination] : unshared;
    if (!ticket) {
      ticket = std::make_shared<Ticket>();
      ticket->job = job;
    }
    return ticket;
  }

  const pid_t process_ = getpid();
  void (*const wait_hook_)();
  std::mutex mutex_;  // guards all that follows, and the tickets
  std::condition_variable has_work_, has_answer_;
  std::unordered_map<std::string, std::shared_ptr<Ticket>> by_destination_;
  std::unordered_map<int64_t, std::shared_ptr<Ticket>> running_;
  std::deque<std::shared_ptr<Ticket>> awaited_, hints_;
  double running_weight_ = 0;
  int64_t last_id_ = 0;
  bool stopped_ = false;
};

// Never destroyed: TensorFlow's threads may still be at work while the process exits.
std::atomic<DownloadQueue*> download_queue{nullptr};

DownloadQueue& RunningQueue() {
  DownloadQueue* queue = download_queue;
  if (!queue) {
    Fail(ErrorKind::kIo, "this process has opened no remote database, so nothing downloads for it; make the ",
         "dataset in this process, or run it with `tfpicpac service worker`");
  }
  if (!queue->IsInThisProcess()) {
    Fail(ErrorKind::kIo, "a forked process cannot download, as its parent has done so; start it with ",
         "multiprocessing's \"spawn\" method");
  }
  return *queue;
}

}  // namespace

Connection Connect(const std::string& url) { return RunningQueue().Await({0, url, {}}); }

void DownloadNow(const Download& download) { RunningQueue().Await({0, "", download}); }

void DownloadSoon(const Download& download, double weight, std::weak_ptr<const void> owner) {
  DownloadQueue* queue = download_queue;
  if (queue && queue->IsInThisProcess()) queue->Hint(download, weight, std::move(owner));
}

void StartDownloads(void (*wait_hook)()) { download_queue = new DownloadQueue(wait_hook); }

std::optional<DownloadJob> NextDownloadJob() { return RunningQueue().Next(); }

void FinishDownloadJob(int64_t id, const Connection& connection, const std::optional<Error>& error) {
  RunningQueue().Finish(id, connection, error);
}

void StopDownloads() {
  DownloadQueue* queue = download_queue;
  if (queue && queue->IsInThisProcess()) queue->Stop();
}

}  // namespace tfpicpac
