// Makes the same batches on several threads at once, for ThreadSanitizer to watch. run.py builds and runs it.
// Each argument is a batch op's spec.
#include <cstdio>
#include <thread>

#include "ops/engine/loader.h"

namespace tfpicpac {
namespace {

constexpr int kThreads = 4, kSteps = 12, kBatch = 4;

void MakeBatches(Bytes json, const Loader& shared) {
  const Spec spec = Spec::Parse(json);
  const Loader own(spec);  // as another iterator has
  const auto storage = Storage::Open(spec["source"]);
  const auto source = storage->MakeSource({});
  for (int step = 0; step < kSteps; ++step) {
    int64_t positions[kBatch];
    uint64_t keys[kBatch];
    for (int i = 0; i < kBatch; ++i) positions[i] = (keys[i] = step * kBatch + i) % source->size();
    auto batch = (step % 3 ? shared : own).Load(*source, {nullptr, source->size()}, positions, keys, kBatch);
    std::thread([consumed = std::move(batch)] {}).join();  // a batch is freed by another thread
  }
}

}  // namespace
}  // namespace tfpicpac

int main(int count, char** arguments) {
  using namespace tfpicpac;
  for (int i = 1; i < count; ++i) {
    const Loader loader(Spec::Parse(arguments[i]));
    std::vector<std::thread> threads;
    for (int t = 0; t < kThreads; ++t) threads.emplace_back([&] { MakeBatches(arguments[i], loader); });
    for (std::thread& thread : threads) thread.join();
  }
  std::printf("made %d batches\n", (count - 1) * kThreads * kSteps);
}
