#include "ops/loaders/picpac/stream.h"

#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

namespace tfpicpac::picpac {

Feed::Feed(const Spec& spec)
    : storage_(Storage::Open(spec["source"])),
      source_(storage_->MakeSource({})),
      maker_(spec),
      start_(spec, *storage_, maker_.draws()) {
  spec.Ignore({"threads", "batches_ahead", "facet_types"});  // a stream or the batch op reads these
  if (spec["on_error"].Choice<bool>({"raise", "skip"})) stand_ins_ = start_.Records();
}

class Stream::Workers {
 public:
  using Task = std::packaged_task<std::optional<Batch>()>;

  Workers(const Feed& feed, Order order, int threads, int ahead) : feed_(feed), order_(std::move(order)) {
    while (ahead-- > 0) Submit();
    try {
      while (threads-- > 0) threads_.emplace_back([this] { Work(); });
    } catch (const std::system_error&) {
      if (threads_.empty()) throw;  // fewer threads only make it slower
    }
  }

  ~Workers() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  bool Wait(std::chrono::milliseconds patience) const {
    return results_.front().wait_for(patience) == std::future_status::ready;
  }

  std::optional<Batch> Take() {
    Submit();
    auto result = std::move(results_.front());
    results_.pop_front();
    return result.get();
  }

 private:
  void Submit() {
    Task task([this, picks = order_.NextBatch()] {
      return picks.positions.empty() ? std::nullopt : std::optional(feed_.Make(picks, stopping_));
    });
    results_.push_back(task.get_future());
    {
      const std::lock_guard lock(mutex_);
      tasks_.push_back(std::move(task));
    }
    changed_.notify_one();
  }

  void Work() {
    for (;;) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return stopping_ || !tasks_.empty(); });
      if (stopping_) return;
      Task task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
    }
  }

  const Feed& feed_;
  Order order_;
  std::deque<std::future<std::optional<Batch>>> results_;  // never empty
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;              // guarded by mutex_
  std::atomic<bool> stopping_ = false;  // set under mutex_
  std::vector<std::thread> threads_;
};

Stream::Stream(const Spec& spec)
    : feed_(spec),
      order_(feed_.start()),
      threads_(spec["threads"].Integer(1)),
      ahead_(spec["batches_ahead"].Integer(1)) {}

Stream::~Stream() { Stop(); }

Stream::Workers& Stream::Running() {
  if (owner_ != getpid()) Stop();
  if (!workers_) workers_ = std::make_unique<Workers>(feed_, order_, threads_, ahead_);
  owner_ = getpid();
  return *workers_;
}

bool Stream::Wait(std::chrono::milliseconds patience) { return Running().Wait(patience); }

std::optional<Batch> Stream::Next() {
  Workers& workers = Running();
  order_.NextBatch();
  return workers.Take();
}

void Stream::Rewind() {
  Stop();
  order_.Rewind();
}

void Stream::Stop() {
  // A forked child has none of the threads, so it can only let go of their state.
  if (owner_ != getpid()) static_cast<void>(workers_.release());
  workers_.reset();
}

}  // namespace tfpicpac::picpac
