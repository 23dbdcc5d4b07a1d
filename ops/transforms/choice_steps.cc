// Steps that choose which other steps run.

#include <algorithm>

#include "ops/common/error.h"
#include "ops/transforms/step.h"

namespace tfpicpac {
namespace {

class RandomApply : public Step {
 public:
  explicit RandomApply(const Spec& spec) : steps_(spec["transforms"]), chance_(spec["p"].Number()) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    if (random.Chance(chance_)) steps_.Draw(plan, random);
  }

  Size FixedSize(Size input) const override {
    const Size applied = steps_.FixedSize(input);
    return chance_ <= 0 ? input : chance_ >= 1 || applied == input ? applied : Size{};
  }

 private:
  Sequence steps_;
  double chance_;
};

class OneOf : public Step {
 public:
  explicit OneOf(const Spec& spec) {
    double total = 0;
    for (size_t i = 0; i < spec["choices"].Items().size(); ++i) {
      const double weight = spec["weights"][i].Number();
      Sequence choice(spec["choices"][i]);
      if (weight <= 0) continue;
      choices_.push_back(std::move(choice));
      ends_.push_back(total += weight);
    }
    if (choices_.empty()) Fail(ErrorKind::kBadArgument, "OneOf has nothing to choose from");
  }

  void Draw(Plan& plan, RandomGenerator& random) const override {
    const auto chosen = std::upper_bound(ends_.begin(), ends_.end() - 1, random.Uniform() * ends_.back());
    choices_[chosen - ends_.begin()].Draw(plan, random);
  }

  Size FixedSize(Size input) const override { return CommonSize(choices_, input); }

 private:
  std::vector<Sequence> choices_;
  std::vector<double> ends_;  // the running sum of the weights
};

const StepType kChoiceSteps[] = {{"RandomApply", Make<RandomApply>}, {"OneOf", Make<OneOf>}};

}  // namespace
}  // namespace tfpicpac
