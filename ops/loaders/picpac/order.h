// The order in which PicPac takes records. One generator serves both shuffles and transforms, so each pick
// depends on all before it. Picks are cheap, though, and what they lead to can be done on any thread.
#pragma once

#include <vector>

#include "ops/engine/source.h"
#include "ops/loaders/picpac/generator.h"

namespace tfpicpac::picpac {

struct Picks {
  std::vector<int64_t> positions;
  std::vector<uint64_t> keys;  // the generator's state, from which each sample's transforms draw
};

class Order {
 public:
  // The transforms take `draws` numbers for each sample.
  Order(const Spec& spec, const Storage& storage, int draws);

  // Those of the chosen folds.
  std::vector<int64_t> Records() const;

  // Short, and then empty, at the end of a finite stream.
  Picks NextBatch();

  // Goes back to the start of each group as it is now shuffled. The generator goes on.
  void Rewind();

  void Reseed(uint64_t seed) { generator_ = Generator(seed); }

 private:
  using Group = std::vector<uint32_t>;

  std::vector<Group> groups_;  // none is empty
  std::vector<size_t> taken_;  // from each group
  std::vector<int> rotation_;  // the groups that have not run out
  size_t turn_ = 0;
  Generator generator_;
  int batch_, draws_;
  bool loop_, reshuffle_;
};

}  // namespace tfpicpac::picpac
