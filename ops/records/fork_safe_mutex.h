// A mutex for what all the threads of a process share.
#pragma once

#include <pthread.h>

#include <mutex>

namespace tfpicpac {

// Returns one mutex for each `Tag`. A fork waits until it is free, since the child would inherit it locked by
// a thread that is not there. Hold it briefly, and take no other meanwhile.
template <typename Tag>
std::mutex& ForkSafeMutex() {
  static std::mutex mutex;
  static const auto unlock = [] { mutex.unlock(); };
  [[maybe_unused]] static const int registered = pthread_atfork([] { mutex.lock(); }, unlock, unlock);
  return mutex;
}

}  // namespace tfpicpac
