// Hashes batches from the engine, and then the kernels. Each line of standard input is a name, a tab, and a
// batch op's spec.
#include <iostream>
#include <numeric>

#include "hashes.h"
#include "ops/common/simd.h"
#include "ops/engine/loader.h"

namespace tfpicpac {
namespace {

void HashRecords(const std::string& name, Bytes json) {
  const Spec spec = Spec::Parse(json);
  const Loader loader(spec);
  const auto storage = Storage::Open(spec["source"]);
  const auto source = storage->MakeSource({});
  Hash hash;
  // One at a time, since their sizes may differ.
  for (int64_t position = 0; position < source->size(); ++position) {
    const uint64_t key = position;
    for (const Array& array : loader.Load(*source, {nullptr, source->size()}, &position, &key, 1)) {
      hash.Add(array.data.get(), array.bytes());
    }
  }
  hash.Print(name);
}

}  // namespace
}  // namespace tfpicpac

int main() {
  using namespace tfpicpac;
  std::printf("%s\n", std::string(SimdTargetName(ChosenSimdTarget())).c_str());
  for (std::string name, json; std::getline(std::cin, name, '\t') && std::getline(std::cin, json);) {
    HashRecords(name, json);
  }
  HashKernels();
}
