#include "ops/loaders/picpac/order.h"

#include <cmath>
#include <numeric>

#include "ops/common/error.h"

namespace tfpicpac::picpac {
namespace {

using Groups = std::vector<std::vector<uint32_t>>;

constexpr int kMostGroups = 2000;

Groups FormGroups(const Spec& spec, const Storage& storage) {
  if (storage.starts.back() >= int64_t{Generator::kModulus} - 2) {
    Fail(ErrorKind::kBadArgument, "PicPac cannot shuffle ", storage.starts.back(),
         " records; use tp.dataset");
  }
  const bool stratify = spec["stratify"].Flag();
  const float reset = spec["mixin_group_reset"].Number(), delta = spec["mixin_group_delta"].Number();
  Groups groups(stratify ? kMostGroups : 1);
  for (size_t file = 0; file < storage.parts.size(); ++file) {
    if (!storage.parts[file].file) Fail(ErrorKind::kBadArgument, "PicPac's streams read only databases");
    for (int64_t position = storage.starts[file]; position < storage.starts[file + 1]; ++position) {
      float group = storage.parts[file].file->groups()[position - storage.starts[file]];
      if (file > 0) group = (reset >= 0 ? reset : group) + delta;
      if (!stratify) group = 0;
      if (!(group >= 0 && group < kMostGroups && group == std::floor(group))) {
        Fail(ErrorKind::kBadArgument, "records cannot be stratified by a group of ", group);
      }
      groups[static_cast<int>(group)].push_back(position);
    }
  }
  return groups;
}

// `held_out` has a character for each record: '1' if it is in the chosen fold, and otherwise '0'.
void KeepSide(const Spec& spec, Groups& groups) {
  const std::string& held_out = spec["held_out"].String();
  const char unwanted = spec["split_negate"].Flag() ? '0' : '1';
  const auto is_unwanted = [&](uint32_t position) { return held_out.at(position) == unwanted; };
  for (auto& group : groups)
    group.erase(std::remove_if(group.begin(), group.end(), is_unwanted), group.end());
}

// PicPac's own rule, which cuts the groups as they are now shuffled.
void KeepFolds(const Spec& spec, Groups& groups) {
  const int64_t folds = spec["split"].Integer(1), fold = spec["split_fold"].Integer(0, folds - 1);
  if (folds == 1) return;
  for (auto& group : groups) {
    const auto first = group.begin() + group.size() * fold / folds;
    const auto last = group.begin() + group.size() * (fold + 1) / folds;
    if (spec["split_negate"].Flag()) {
      group = std::vector<uint32_t>(first, last);
    } else {
      group.erase(first, last);
    }
  }
}

}  // namespace

Order::Order(const Spec& spec, const Storage& storage, int draws)
    : groups_(FormGroups(spec, storage)),
      generator_(spec["seed"].Integer()),
      batch_(spec["batch"].Integer(1)),
      draws_(draws),
      loop_(spec["loop"].Flag()),
      reshuffle_(spec["reshuffle"].Flag()) {
  spec.Ignore({"split", "split_fold", "split_negate"});  // each rule for folds reads only some
  const auto shuffle = [&] {
    if (!spec["shuffle"].Flag()) return;
    for (Group& group : groups_) generator_.Shuffle(group);
  };
  if (!spec["held_out"].null()) {
    KeepSide(spec, groups_);
    shuffle();
  } else {
    shuffle();
    KeepFolds(spec, groups_);
  }
  if (!spec["oversample"].Flag()) {
    const std::vector<int64_t> records = Records();
    groups_ = {Group(records.begin(), records.end())};
    shuffle();
  }
  groups_.erase(std::remove(groups_.begin(), groups_.end(), Group()), groups_.end());
  Rewind();
}

std::vector<int64_t> Order::Records() const {
  std::vector<int64_t> records;
  for (const Group& group : groups_) records.insert(records.end(), group.begin(), group.end());
  return records;
}

void Order::Rewind() {
  taken_.assign(groups_.size(), 0);
  rotation_.resize(groups_.size());
  std::iota(rotation_.begin(), rotation_.end(), 0);
  turn_ = 0;
}

Picks Order::NextBatch() {
  Picks picks;
  while (picks.positions.size() < size_t(batch_) && !rotation_.empty()) {
    if (turn_ >= rotation_.size()) turn_ = 0;
    Group& group = groups_[rotation_[turn_]];
    size_t& taken = taken_[rotation_[turn_]];
    if (taken == group.size()) {
      if (!loop_) {
        rotation_.erase(rotation_.begin() + turn_);
        continue;
      }
      if (reshuffle_) generator_.Shuffle(group);
      taken = 0;
    }
    picks.positions.push_back(group[taken++]);
    picks.keys.push_back(generator_.state());
    generator_.Skip(draws_);
    ++turn_;
  }
  return picks;
}

}  // namespace tfpicpac::picpac
